package offline

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// WriteTables writes a decision for people to read.
func WriteTables(out io.Writer, d *wire.Decision) error {
	text := bufio.NewWriter(out)
	chain := "no selectors"
	if len(d.Policy.Selectors) > 0 {
		chain = "the selectors " + strings.Join(d.Policy.Selectors, ", ")
	}
	fmt.Fprintf(text, "Cluster %s at %s, with %s\n", terminal.Safe(d.Cluster), cell(d.Time), chain)

	writeTable(text, "Notices", "CODE QUEUE NODE MESSAGE", d.Notices, func(n wire.Notice) []any {
		return []any{n.Code, n.Queue, n.Node, n.Message}
	})
	writeTable(text, "Shares", "PARTITION QUEUE PARENT RESOURCE GUARANTEED USED PENDING IDEAL FAIR KEPT-BACK PAST-HOURS", byResource(d.Shares), func(s resourceShare) []any {
		r := s.resource
		var past string
		if seconds, counted := s.PastUsage[r]; counted {
			past = phrase.Decimal(float64(seconds) / 3600)
		}
		return []any{s.Partition, s.Queue, s.Parent, r, s.Guaranteed[r], s.Used[r], s.Pending[r], s.Ideal[r], s.Fair[r], unlessZero(s.KeptBack[r]), past}
	})
	if len(d.Events) == 0 {
		fmt.Fprint(text, "\nNothing is preempted.\n")
	}
	writeEvents(text, "Victims", d.Events)
	writeEvents(text, "Withheld by observeOnly", d.Observed)
	writeTable(text, "Claims", "APP REQUEST ALTERNATIVE QUEUE NODE COUNT READY SELECTOR VICTIMS GATHERING IDLE", d.Claims, func(c wire.Claim) []any {
		return []any{
			c.App, c.Request, unlessZero(c.Alternative), c.Queue, c.Node, c.Count, c.Ready, c.Selector,
			strings.Join(c.Victims, ", "), gathering(c), phrase.Resources(c.Idle, ","),
		}
	})
	writeTable(text, "Unserved", "APP REQUEST QUEUE COUNT REASON LOSS ALLOWED UNTIL MESSAGE", d.Unserved, func(u wire.Unserved) []any {
		var loss, allowed string
		if u.Wait != nil {
			loss, allowed = phrase.Seconds(u.Wait.LossSeconds), phrase.Seconds(u.Wait.AllowedSeconds)
		}
		return []any{u.App, u.Request, u.Queue, u.Count, u.Reason, loss, allowed, u.Until, u.Message}
	})
	var asked [][]any
	for _, m := range d.Messages {
		for _, a := range m.Actions {
			asked = append(asked, []any{m.App, a.Container, a.Action})
		}
	}
	writeTable(text, "Asked of apps", "APP CONTAINER ACTION", asked, slices.Clone)
	writeTable(text, "Execution types", "APP REQUEST GUARANTEED OPPORTUNISTIC", d.ExecutionTypes, func(c wire.ExecutionCount) []any {
		return []any{c.App, c.Request, c.Guaranteed, c.Opportunistic}
	})
	writeTable(text, "Promoted to guaranteed", "CONTAINER", d.Promotions, func(id string) []any { return []any{id} })
	return text.Flush()
}

func unlessZero(n int64) any {
	if n == 0 {
		return ""
	}
	return n
}

func gathering(c wire.Claim) string {
	switch {
	case !c.Gathering:
		return ""
	case c.GatheringSince.IsZero():
		return "until a known end at " + cell(c.ReadyBy)
	}
	return "since " + cell(c.GatheringSince)
}

func writeEvents(text *bufio.Writer, title string, events []wire.Event) {
	writeTable(text, title, "EVENT CONTAINER APP QUEUE NODE MOVE-TO RESOURCES GRACE SELECTOR REASON", events, func(e wire.Event) []any {
		return []any{e.Type, e.Container, e.App, e.Queue, e.Node, e.MoveTo, phrase.Resources(e.Resources, ","), e.Grace, e.Selector, e.Message}
	})
}

// writeTable leaves out the columns that are empty in every row, and a table with no rows.
func writeTable[T any](text *bufio.Writer, title, headings string, items []T, values func(T) []any) {
	if len(items) == 0 {
		return
	}
	var header []string
	rows := make([][]string, len(items))
	for column, heading := range strings.Fields(headings) {
		if slices.ContainsFunc(items, func(item T) bool { return cell(values(item)[column]) != "" }) {
			header = append(header, heading)
			for i, item := range items {
				rows[i] = append(rows[i], cmp.Or(cell(values(item)[column]), "-"))
			}
		}
	}
	fmt.Fprintf(text, "\n%s\n", title)
	_ = terminal.Table(text, header, rows) // Flush has the error.
}

// cell is empty for no time and for no length of time.
func cell(value any) string {
	if at, isTime := value.(time.Time); isTime && !at.IsZero() {
		return at.Format(time.RFC3339)
	} else if isTime || value == wire.Duration(0) {
		return ""
	}
	return fmt.Sprint(value)
}

type resourceShare struct {
	*wire.Share
	resource string
}

// byResource has an entry for each resource that a queue has anything to do with.
func byResource(shares []wire.Share) []resourceShare {
	var entries []resourceShare
	for _, s := range shares {
		var names []string
		for _, resources := range []wire.Resources{s.Guaranteed, s.Used, s.Pending, s.Ideal, s.Fair} {
			for name, amount := range resources {
				if amount != 0 {
					names = append(names, name)
				}
			}
		}
		if slices.Sort(names); names == nil {
			names = []string{""}
		}
		for _, name := range slices.Compact(names) {
			entries = append(entries, resourceShare{&s, name})
		}
	}
	return entries
}
