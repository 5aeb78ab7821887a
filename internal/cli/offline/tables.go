package offline

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

type table struct {
	title  string
	header []string
	rows   [][]string
	// none is said if there are no rows. With no none, the table is left out.
	none string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// WriteTables writes a decision for people to read.
func WriteTables(out io.Writer, d *wire.Decision) error {
	var text bytes.Buffer
	chain := "no selectors"
	if len(d.Policy.Selectors) > 0 {
		chain = "the selectors " + strings.Join(d.Policy.Selectors, ", ")
	}
	fmt.Fprintf(&text, "Cluster %s at %s, with %s\n", terminal.Safe(d.Cluster), d.Time.Format(time.RFC3339), chain)

	victims := eventTable("Victims", d.Events)
	victims.none = "Nothing is preempted."
	for _, t := range []table{
		noticeTable(d.Notices),
		shareTable(d.Shares),
		victims,
		eventTable("Withheld by observeOnly", d.Observed),
		claimTable(d.Claims),
		unservedTable(d.Unserved),
		actionTable(d.Messages),
		executionTable(d.ExecutionTypes),
		promotionTable(d.Promotions),
	} {
		if err := t.write(&text); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(out)
	return err
}

// write leaves out the columns that are empty in every row.
func (t *table) write(text *bytes.Buffer) error {
	if len(t.rows) == 0 {
		if t.none != "" {
			fmt.Fprintf(text, "\n%s\n", t.none)
		}
		return nil
	}
	for column := len(t.header) - 1; column >= 0; column-- {
		used := slices.ContainsFunc(t.rows, func(row []string) bool { return row[column] != "" })
		for i, row := range t.rows {
			if !used {
				t.rows[i] = slices.Delete(row, column, column+1)
			} else if row[column] == "" {
				row[column] = "-"
			}
		}
		if !used {
			t.header = slices.Delete(t.header, column, column+1)
		}
	}
	fmt.Fprintf(text, "\n%s\n", t.title)
	return terminal.Table(text, t.header, t.rows)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func noticeTable(notices []wire.Notice) table {
	t := table{title: "Notices", header: []string{"CODE", "QUEUE", "MESSAGE"}}
	for _, n := range notices {
		t.add(string(n.Code), n.Queue, n.Message)
	}
	return t
}

// shareTable has a row for each resource that a queue has anything to do with.
func shareTable(shares []wire.Share) table {
	t := table{title: "Shares", header: []string{"PARTITION", "QUEUE", "PARENT", "RESOURCE", "GUARANTEED", "USED", "PENDING", "IDEAL", "FAIR"}}
	for _, s := range shares {
		columns := []wire.Resources{s.Guaranteed, s.Used, s.Pending, s.Ideal, s.Fair}
		var names []string
		for _, resources := range columns {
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
			row := []string{s.Partition, s.Queue, s.Parent, name}
			for _, resources := range columns {
				row = append(row, number(resources[name]))
			}
			t.add(row...)
		}
	}
	return t
}

func eventTable(title string, events []wire.Event) table {
	t := table{title: title, header: []string{"EVENT", "CONTAINER", "APP", "QUEUE", "NODE", "RESOURCES", "GRACE", "SELECTOR", "REASON"}}
	for _, e := range events {
		var amounts []string
		for _, name := range slices.Sorted(maps.Keys(e.Resources)) {
			amounts = append(amounts, name+"="+number(e.Resources[name]))
		}
		grace := ""
		if e.Grace > 0 {
			grace = e.Grace.String()
		}
		t.add(string(e.Type), e.Container, e.App, e.Queue, e.Node, strings.Join(amounts, ","), grace, e.Selector, e.Message)
	}
	return t
}

func claimTable(claims []wire.Claim) table {
	t := table{title: "Claims", header: []string{"APP", "REQUEST", "QUEUE", "NODE", "COUNT", "READY", "SELECTOR", "VICTIMS"}}
	for _, c := range claims {
		t.add(c.App, c.Request, c.Queue, c.Node, number(c.Count), number(c.Ready), c.Selector, strings.Join(c.Victims, ", "))
	}
	return t
}

func unservedTable(unserved []wire.Unserved) table {
	t := table{title: "Unserved", header: []string{"APP", "REQUEST", "QUEUE", "COUNT", "REASON", "UNTIL", "MESSAGE"}}
	for _, u := range unserved {
		until := ""
		if !u.Until.IsZero() {
			until = u.Until.Format(time.RFC3339)
		}
		t.add(u.App, u.Request, u.Queue, number(u.Count), string(u.Reason), until, u.Message)
	}
	return t
}

func actionTable(messages []wire.Message) table {
	t := table{title: "Asked of apps", header: []string{"APP", "CONTAINER", "ACTION"}}
	for _, m := range messages {
		for _, a := range m.Actions {
			t.add(m.App, a.Container, string(a.Action))
		}
	}
	return t
}

func executionTable(counts []wire.ExecutionCount) table {
	t := table{title: "Execution types", header: []string{"APP", "REQUEST", "GUARANTEED", "OPPORTUNISTIC"}}
	for _, c := range counts {
		t.add(c.App, c.Request, number(c.Guaranteed), number(c.Opportunistic))
	}
	return t
}

func promotionTable(containers []string) table {
	t := table{title: "Promoted to guaranteed", header: []string{"CONTAINER"}}
	for _, id := range containers {
		t.add(id)
	}
	return t
}
