package terminal

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// formula finds where a spreadsheet would see one begin. In much of the world it cuts
// lines at semicolons, and then the quotes round a cell do not keep that cell whole.
var formula = regexp.MustCompile(`(^|;)([\s\pZ"]*[-=+@])`)

// CSV writes rows, keeping each cell from being run by a spreadsheet or obeyed by a terminal.
func CSV(out io.Writer, rows ...[]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = formula.ReplaceAllString(Safe(cell), "$1'$2")
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// Sheet writes a whole file of CSV for a spreadsheet, which reads UTF-8 only after a byte-order mark.
// A file of ASCII has none, since many other programs take it for part of the first heading.
func Sheet(out io.Writer, rows [][]string) error {
	beyondASCII := func(row []string) bool {
		return strings.ContainsFunc(Safe(strings.Join(row, "")), func(r rune) bool { return r > unicode.MaxASCII })
	}
	if slices.ContainsFunc(rows, beyondASCII) {
		if _, err := io.WriteString(out, "\uFEFF"); err != nil {
			return err
		}
	}
	return CSV(out, rows...)
}
