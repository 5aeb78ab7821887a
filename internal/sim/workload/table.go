package workload

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	// MaxFileBytes is the size of the largest file that is read.
	MaxFileBytes = 64 << 20
	// maxTitleRows is how many rows may stand above the header.
	maxTitleRows = 20
)

// table reads a CSV file whose columns are found by name.
type table struct {
	reader *csv.Reader
	// header is as the file spells it; columns is by columnKey.
	header  []string
	columns map[string]int
	asked   map[int]bool
	row     []string
	line    int
}

// ReadText reads a file of at most MaxFileBytes, with or without a byte-order mark.
func ReadText(file io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)), MaxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxFileBytes:
		return nil, fmt.Errorf("it is larger than %d MiB", MaxFileBytes>>20)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text; save it again as UTF-8")
	}
	return text, nil
}

// openTable finds the header: the first row that, under some separator, has all
// the columns of one of the layouts. It returns that layout's index.
func openTable(file io.Reader, layouts ...[]string) (*table, int, error) {
	text, err := ReadText(file)
	if err != nil {
		return nil, 0, err
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))

	nearest := layouts[0]
	for _, separator := range ",;\t|" {
		t := &table{reader: csv.NewReader(bytes.NewReader(text)), asked: map[int]bool{}}
		t.reader.Comma, t.reader.FieldsPerRecord, t.reader.TrimLeadingSpace = separator, -1, separator != '\t'
		for range maxTitleRows + 1 {
			if err := t.readRow(); err != nil {
				continue
			}
			for layout, required := range layouts {
				missing := slices.DeleteFunc(slices.Clone(required), func(name string) bool {
					return slices.ContainsFunc(t.row, func(cell string) bool { return columnKey(cell) == columnKey(name) })
				})
				if len(missing) == 0 {
					return t, layout, t.takeHeader()
				}
				if len(missing) < len(required) && len(missing) < len(nearest) {
					nearest = missing
				}
			}
		}
	}
	return nil, 0, fmt.Errorf("found no header with the columns %s; missing: %s",
		strings.Join(layouts[0], ", "), strings.Join(nearest, ", "))
}

// columnKey makes "Save every", "save_every" and "saveEvery" one name.
func columnKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (t *table) takeHeader() error {
	t.header, t.columns = t.row, map[string]int{}
	for i, name := range t.header {
		if _, twice := t.columns[columnKey(name)]; twice && name != "" {
			return fmt.Errorf("line %d: two columns are called %q", t.line, name)
		}
		t.columns[columnKey(name)] = i
	}
	return nil
}

// readRow moves to the next row that has anything in it.
func (t *table) readRow() error {
	for {
		row, err := t.reader.Read()
		if err != nil {
			return err
		}
		for i, cell := range row {
			row[i] = norm.NFC.String(strings.TrimFunc(cell, func(r rune) bool {
				return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
			}))
		}
		if slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			t.row = row
			t.line, _ = t.reader.FieldPos(0)
			return nil
		}
	}
}

// eachRow calls read for every row below the header, and adds the line to its error.
func (t *table) eachRow(read func() error) error {
	for {
		if err := t.readRow(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if slices.Equal(t.row, t.header) {
			continue
		}
		if len(t.row) > len(t.header) && strings.Join(t.row[len(t.header):], "") != "" {
			return fmt.Errorf("line %d has %d cells and the header has %d; put quotes around a cell that contains %q",
				t.line, len(t.row), len(t.header), t.reader.Comma)
		}
		if err := read(); err != nil {
			return fmt.Errorf("line %d: %w", t.line, err)
		}
	}
}

func (t *table) has(column string) bool {
	_, found := t.columns[columnKey(column)]
	return found
}

// text is the row's cell in a column, or "" if there is none.
func (t *table) text(column string) string {
	i, found := t.columns[columnKey(column)]
	if found {
		t.asked[i] = true
	}
	if !found || i >= len(t.row) {
		return ""
	}
	return t.row[i]
}

// unread lists the named columns that nothing has asked for.
func (t *table) unread() []string {
	var names []string
	for i, name := range t.header {
		if name != "" && !t.asked[i] {
			names = append(names, name)
		}
	}
	return names
}

// optional parses a cell into a value, which it leaves alone if the cell is empty.
func optional[T any](t *table, column string, into *T, parse func(string) (T, error)) error {
	text := t.text(column)
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", column, err)
	}
	*into = value
	return nil
}

func required[T any](t *table, column string, into *T, parse func(string) (T, error)) error {
	if t.text(column) == "" {
		return fmt.Errorf("%s is empty", column)
	}
	return optional(t, column, into, parse)
}
