package explain

import (
	"fmt"
	"strconv"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// CostSheet sets a cost out for a spreadsheet, with its header first and every unit.
// The headings of a shadow run's differ, so that they cannot pass for real losses.
// The rows of level 1 add up to the total, and each of level 2 is a part of the one above it.
func CostSheet(cost *wire.Cost) [][]string {
	header := map[wire.Grouping][]string{
		wire.ByQueue: {"cluster", "queue", "parent"}, wire.ByPair: {"cluster", "from", "for"},
		wire.ByUser: {"cluster", "user"}, wire.ByApp: {"cluster", "queue", "app"},
	}[cost.By]
	mark := ""
	if cost.Shadow {
		mark = "shadow "
	}
	header = append(header, mark+"victims", mark+"taken")
	for _, u := range cost.Units {
		for _, figure := range []string{"lost", "saved", "caused"} {
			header = append(header, mark+u.Name+"-hours "+figure)
		}
	}
	// Later columns come last, so that the earlier keep their places.
	for _, u := range cost.Units {
		header = append(header, mark+u.Name+"-hours frozen")
	}
	header = append(header, "level", "since", "until", "final")
	sheet := [][]string{header}
	for _, row := range cost.Rows {
		cells := []string{cost.Cluster, row.Queue, row.Name}
		switch cost.By {
		case wire.ByQueue:
			cells[2] = row.Parent
		case wire.ByUser:
			cells = []string{cost.Cluster, row.Name}
		}
		cells = append(cells, fmt.Sprint(row.Victims), fmt.Sprint(row.Taken))
		for _, u := range cost.Units {
			for _, hours := range []wire.Hours{row.Lost, row.Saved, row.Caused} {
				cells = append(cells, strconv.FormatFloat(hours[u.Resource], 'f', -1, 64))
			}
		}
		for _, u := range cost.Units {
			cells = append(cells, strconv.FormatFloat(row.Frozen[u.Resource], 'f', -1, 64))
		}
		sheet = append(sheet, append(cells, strconv.Itoa(max(row.Level, 1)),
			cost.Since.Format(time.RFC3339Nano), cost.Until.Format(time.RFC3339Nano), strconv.FormatBool(cost.Final)))
	}
	return sheet
}
