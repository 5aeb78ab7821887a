// Package operate is the operator's command line: history, why, replay, policy
// and report. It knows the service only through package client.
package operate

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// Format is how results are written.
type Format int

// The formats. Text is for people.
const (
	Text Format = iota
	JSON
	CSV
)

// Operator runs commands against one service.
type Operator struct {
	Client *client.Client
	Format Format
	// Out takes the results and Notes the remarks about them.
	Out, Notes io.Writer
	// Zone is that of the times in Text.
	Zone *time.Location
}

// column is one field of T in a table or in CSV.
type column[T any] struct {
	name  string
	shown audience
	value func(T) any
}

type audience int

const (
	everyone audience = iota
	// programs marks a column that would make a table too wide.
	programs
)

// The kinds of cell that people and programs read differently.
type (
	seconds  int64
	fraction float64
	// optional is an id or a count that is left blank when it is 0.
	optional int64
)

func (o *Operator) cell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case time.Time:
		return o.timeCell(value)
	case optional:
		if value == 0 {
			return ""
		}
	case seconds:
		if o.Format == Text {
			return value.String()
		}
		return strconv.FormatInt(int64(value), 10)
	case fraction:
		if o.Format == Text {
			return fmt.Sprintf("%.0f%%", 100*value)
		}
		return o.cell(float64(value))
	case float64:
		if o.Format == Text {
			return strconv.FormatFloat(value, 'f', 2, 64)
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []string:
		return strings.Join(value, " ")
	case wire.Resources:
		var amounts []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			amounts = append(amounts, fmt.Sprintf("%s=%d", name, value[name]))
		}
		return strings.Join(amounts, " ")
	}
	return fmt.Sprint(value)
}

func (o *Operator) timeCell(t time.Time) string {
	switch {
	case t.IsZero():
		return ""
	case o.Format == Text:
		return t.In(o.Zone).Format(time.DateTime + " MST")
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func (s seconds) String() string {
	const day = 24 * 60 * 60
	if s >= 10*day {
		return fmt.Sprintf("%dd", s/day)
	}
	return wire.Duration(time.Duration(s) * time.Second).String()
}

// sheet writes items of T as they come, except in Text, where columns must line up.
type sheet[T any] struct {
	o       *Operator
	columns []column[T]
	header  []string
	rows    [][]string
	count   int
}

func newSheet[T any](o *Operator, columns []column[T]) *sheet[T] {
	s := &sheet[T]{o: o}
	for _, c := range columns {
		switch {
		case o.Format != Text:
			s.columns, s.header = append(s.columns, c), append(s.header, c.name)
		case c.shown == everyone:
			s.columns, s.header = append(s.columns, c), append(s.header, heading(c.name))
		}
	}
	if o.Format == CSV {
		s.rows = [][]string{s.header}
	}
	return s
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

func (s *sheet[T]) add(items ...T) error {
	for _, item := range items {
		s.count++
		if s.o.Format == JSON {
			before := ",\n"
			if s.count == 1 {
				before = "[\n"
			}
			text, err := json.Marshal(item)
			if err != nil {
				return err
			}
			if _, err := io.WriteString(s.o.Out, before+inertJSON(text)); err != nil {
				return err
			}
			continue
		}
		row := make([]string, len(s.columns))
		for i, c := range s.columns {
			row[i] = s.o.cell(c.value(item))
			if s.o.Format == CSV {
				row[i] = inertCSV(row[i])
			}
		}
		s.rows = append(s.rows, row)
	}
	if s.o.Format != CSV {
		return nil
	}
	rows := s.rows
	s.rows = nil
	return csv.NewWriter(s.o.Out).WriteAll(rows)
}

func (s *sheet[T]) close() error {
	switch {
	case s.o.Format == CSV:
		return s.add()
	case s.o.Format == JSON && s.count == 0:
		return s.o.say("[]")
	case s.o.Format == JSON:
		_, err := io.WriteString(s.o.Out, "\n]\n")
		return err
	case s.count == 0:
		return nil
	}
	return terminal.Table(s.o.Out, s.header, s.rows)
}

func writeSheet[T any](o *Operator, columns []column[T], items []T) error {
	s := newSheet(o, columns)
	if err := s.add(items...); err != nil {
		return err
	}
	return s.close()
}

// inertCSV keeps a cell from being run by a spreadsheet or obeyed by a terminal.
func inertCSV(cell string) string {
	cell = terminal.Safe(cell)
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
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

func (o *Operator) writeJSON(value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(o.Out, inertJSON(text))
	return err
}

// say writes lines of results.
func (o *Operator) say(lines ...string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(o.Out, terminal.Safe(line)); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) note(format string, args ...any) {
	fmt.Fprintln(o.Notes, terminal.Safe(fmt.Sprintf(format, args...)))
}

// counted writes "1 decision" or "2 decisions".
func counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
