package operate

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// layout is how items of T are set out in a table or in CSV.
type layout[T any] struct {
	// columns are parted by spaces. Each is in computed, or is a field of T but for its case.
	// One in brackets is only in CSV, because it would make a table too wide.
	columns  string
	computed map[string]func(T) any
}

func (l layout[T]) reader(column string) func(T) any {
	if compute := l.computed[column]; compute != nil {
		return compute
	}
	field, found := reflect.TypeFor[T]().FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, column) })
	if !found {
		panic("no field for the column " + column)
	}
	return func(item T) any { return reflect.ValueOf(item).FieldByIndex(field.Index).Interface() }
}

// sheet writes items of T as they come, except in a table, where columns must line up.
type sheet[T any] struct {
	*operator
	header  []string
	readers []func(T) any
	rows    [][]string
	count   int
	// whole keeps CSV back until its end, to write it as a spreadsheet needs it. A list can be too long for that.
	whole bool
}

func newSheet[T any](o *operator, l layout[T]) *sheet[T] {
	s := &sheet[T]{operator: o}
	for column := range strings.FieldsSeq(l.columns) {
		if name := strings.Trim(column, "[]"); o.CSV || name == column {
			s.header, s.readers = append(s.header, name), append(s.readers, l.reader(name))
		}
	}
	return s
}

func (s *sheet[T]) add(item T) {
	s.count++
	if s.JSON {
		before := ",\n"
		if s.count == 1 {
			before = "[\n"
		}
		text, _ := json.Marshal(item) // It came as JSON.
		fmt.Fprint(s.out, before, inertJSON(text))
		return
	}
	row := make([]string, len(s.header))
	for i, read := range s.readers {
		row[i] = s.cell(s.header[i], read(item))
	}
	switch {
	case !s.CSV || s.whole:
		s.rows = append(s.rows, row)
	case s.count == 1:
		s.writeCSV(s.header, row)
	default:
		s.writeCSV(row)
	}
}

func (s *sheet[T]) close() {
	switch {
	case s.JSON && s.count == 0:
		s.say("[]")
	case s.JSON:
		fmt.Fprint(s.out, "\n]\n")
	case s.CSV && s.count == 0:
		s.writeCSV(s.header)
	case s.CSV && s.whole:
		_ = terminal.Sheet(s.out, append([][]string{s.header}, s.rows...)) // AfterRun has the error.
	case len(s.rows) > 0:
		headings := slices.Clone(s.header)
		for i, name := range headings {
			headings[i] = heading(name)
		}
		_ = terminal.Table(s.out, headings, s.rows) // AfterRun has the error.
	}
}

func writeSheet[T any](o *operator, l layout[T], items []T) {
	s := newSheet(o, l)
	for _, item := range items {
		s.add(item)
	}
	s.close()
}

// writeSection writes a table under a title, or nothing if it would be empty.
func writeSection[T any](o *operator, title string, l layout[T], items []T) {
	if len(items) > 0 {
		fmt.Fprintf(o.out, "\n%s\n", title)
		writeSheet(o, l, items)
	}
}

// heading turns "lostSeconds" into "LOST", because a table writes its units out.
func heading(name string) string {
	var words strings.Builder
	for _, r := range strings.TrimSuffix(strings.TrimSuffix(name, "Seconds"), "At") {
		if unicode.IsUpper(r) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToUpper(r))
	}
	return words.String()
}

// atStake is seconds of work that are not lost yet.
type atStake int64

// cell spells a value. The end of its column's name says what kind of number it is.
func (o *operator) cell(column string, value any) string {
	switch value := value.(type) {
	case time.Time:
		if o.CSV && !value.IsZero() {
			return value.UTC().Format(time.RFC3339Nano)
		}
		return when(value)
	case int64:
		if value == 0 && strings.HasSuffix(column, "Decision") {
			return ""
		}
		if !o.CSV && strings.HasSuffix(column, "Seconds") {
			return phrase.Seconds(value)
		}
	case atStake:
		if !o.CSV {
			return phrase.Seconds(int64(value)) + " at stake"
		}
	case *int64:
		if value == nil {
			return ""
		}
		return o.cell(column, *value)
	case *float64:
		if value == nil {
			return ""
		}
		if strings.HasSuffix(column, "Seconds") {
			return o.cell(column, int64(math.Round(*value)))
		}
		return o.cell(column, *value)
	case float64:
		if o.CSV {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
		if strings.HasSuffix(column, "Ratio") {
			return fmt.Sprintf("%.0f%%", 100*value)
		}
		return phrase.Decimal(value)
	case []string:
		return strings.Join(value, " ")
	case wire.Resources:
		return phrase.Resources(value, " ")
	case wire.PolicyPatch:
		return spell(value)
	}
	return fmt.Sprint(value)
}

// when is a time in the local zone, or "" for none.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime + " MST")
}

func (o *operator) writeCSV(rows ...[]string) {
	_ = terminal.CSV(o.out, rows...) // AfterRun has the error.
}

// writeGrid writes a table or CSV whose columns depend on the data.
func (o *operator) writeGrid(header []string, rows [][]string) {
	if o.CSV {
		o.writeCSV(append([][]string{header}, rows...)...)
		return
	}
	for i := range header {
		header[i] = strings.ToUpper(header[i])
	}
	_ = terminal.Table(o.out, header, rows) // AfterRun has the error.
}

// inertJSON escapes the controls that JSON allows bare but a terminal obeys. It means the same.
func inertJSON(text []byte) string {
	var inert strings.Builder
	for _, r := range string(text) {
		if r == '\n' || unicode.IsGraphic(r) {
			inert.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&inert, `\u%04x`, unit)
		}
	}
	return inert.String()
}

func (o *operator) writeJSON(value any) {
	text, _ := json.MarshalIndent(value, "", "  ") // It came as JSON.
	fmt.Fprintln(o.out, inertJSON(text))
}
