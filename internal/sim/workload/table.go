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

	"golang.org/x/text/unicode/norm"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 20

var errNoHeader = errors.New("found no header")

// table reads a CSV file whose columns are found by name.
type table struct {
	reader *csv.Reader
	// header is as the file spells it; columns is by columnKey.
	header  []string
	columns map[string]int
	asked   map[int]bool
	row     []string
	line    int
	// unquoted is set for a format that has no quoting, so that every row must have every cell.
	unquoted bool
}

// openTable finds the header: the first row that, under some separator, has all of
// columns or that one of others accepts.
func openTable(text []byte, columns []string, others ...func(*table) bool) (*table, error) {
	nearest := columns
	for _, separator := range ",;\t|" {
		t := &table{reader: csv.NewReader(bytes.NewReader(text)), asked: map[int]bool{}}
		t.reader.Comma, t.reader.FieldsPerRecord, t.reader.TrimLeadingSpace = separator, -1, separator != '\t'
		for range maxTitleRows + 1 {
			if err := t.readRow(); err != nil {
				continue
			}
			missing := t.rowLacks(columns)
			if len(missing) == 0 || slices.ContainsFunc(others, func(accepts func(*table) bool) bool { return accepts(t) }) {
				return t, t.takeHeader()
			}
			if len(missing) < len(nearest) {
				nearest = missing
			}
		}
	}
	return nil, fmt.Errorf("%w with the columns %s; missing: %s", errNoHeader, strings.Join(columns, ", "), strings.Join(nearest, ", "))
}

// rowLacks lists the columns that the row does not name.
func (t *table) rowLacks(columns []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool {
		return slices.ContainsFunc(t.row, func(cell string) bool { return columnKey(cell) == columnKey(name) })
	})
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
		if t.unquoted && len(t.row) != len(t.header) {
			return fmt.Errorf("line %d has %d cells and the header has %d; it is cut short, or a column of free text such as JobName "+
				"has a %q or a line break in it and must be left out", t.line, len(t.row), len(t.header), t.reader.Comma)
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

// firstOf is the first of columns that the table has, or "".
func (t *table) firstOf(columns ...string) string {
	if i := slices.IndexFunc(columns, t.has); i >= 0 {
		return columns[i]
	}
	return ""
}

// text is the row's cell in a column, or "" if there is none.
func (t *table) text(column string) string {
	i, found := t.columns[columnKey(column)]
	if !found || column == "" {
		return ""
	}
	if t.asked[i] = true; i >= len(t.row) {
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
