package command

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// View is all that one round reads from Slurm.
type View struct {
	// Time is when the reading began.
	Time     time.Time
	Settings Fields
	Nodes    []*Node
	Jobs     []*Job
	// 22.05 has no JSON for these.
	Partitions, Reservations, Licenses []Fields
	Accounting                         *Accounting
}

// Fields is one record of "scontrol show".
type Fields map[string]string

// Int is the number with which a field begins, or 0.
func (f Fields) Int(name string) int64 {
	number, _, _ := strings.Cut(f[name], " ")
	parsed, _ := strconv.ParseInt(number, 10, 64)
	return parsed
}

// List is a field's entries. It is empty where Slurm shows no restriction or no value.
func (f Fields) List(name string) Words {
	if value := f[name]; value != "" && value != "ALL" && value != "(null)" {
		return strings.Split(value, ",")
	}
	return nil
}

// ReadRecords reads the output of "scontrol --oneliner show".
func ReadRecords(text string) []Fields {
	var records []Fields
	for line := range strings.Lines(text) {
		if record := readRecord(line); len(record) > 0 {
			records = append(records, record)
		}
	}
	return records
}

func readRecord(line string) Fields {
	record := Fields{}
	for field := range strings.FieldsSeq(line) {
		// A free comment comes last, and may look like a field.
		if name, value, ok := strings.Cut(field, "="); ok {
			if _, seen := record[name]; !seen {
				record[name] = value
			}
		}
	}
	return record
}

// ReadSettings reads the output of "scontrol show config".
func ReadSettings(text string) Fields {
	settings := Fields{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return settings
}

// Settings asks for the controller's configuration.
func Settings(ctx context.Context) (Fields, error) {
	text, err := output(ctx, "scontrol", "show", "config")
	return ReadSettings(text), err
}

func show(ctx context.Context, what string) ([]Fields, error) {
	text, err := output(ctx, "scontrol", "show", what, "--oneliner", "--all")
	return ReadRecords(text), err
}

// jsonFlag asks for a schema that is known. From 26.05 the default one has no "shared".
func jsonFlag(settings Fields) string {
	if settings["SLURM_VERSION"] >= "26" {
		return "--json=v0.0.44"
	}
	return "--json"
}

// Nodes asks for every node.
func Nodes(ctx context.Context, settings Fields) (nodes []*Node, err error) {
	// From 23.02, sinfo sums the nodes up.
	line := []string{"scontrol", "show", "nodes", jsonFlag(settings), "--all"}
	if settings["SLURM_VERSION"] < "23" {
		line = []string{"sinfo", "--json"}
	}
	err = stream(ctx, nil, func(out io.Reader) (err error) {
		nodes, err = ReadNodes(out)
		return err
	}, line[0], line[1:]...)
	return nodes, err
}

// Look asks for a whole view. The jobs in watched, by record, are read anew however many others there are.
func (r *Reader) Look(ctx context.Context, settings Fields, watched map[int64]bool) (*View, error) {
	if strings.HasPrefix(settings["SLURM_VERSION"], "23.02") && !settings.HasAccounting() {
		return nil, errors.New("without slurmdbd, the squeue of Slurm 23.02 cannot print its jobs as JSON; set up accounting, or use another version")
	}
	view := &View{Time: time.Now(), Settings: settings}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		view.Nodes, err = Nodes(ctx, settings)
		return err
	})
	group.Go(func() (err error) {
		if view.Partitions, err = show(ctx, "partitions"); err == nil {
			view.Reservations, err = show(ctx, "reservations")
		}
		return err
	})
	group.Go(func() (err error) {
		// Limits come first. A job that starts in between then leaves them too wide for one round, in which
		// nobody is warned yet. The other order would count it twice, and withdraw a warning that is right.
		if view.Accounting, err = AskAccounting(ctx, settings); err != nil {
			return err
		}
		if view.Licenses, err = show(ctx, "licenses"); err != nil {
			return err
		}
		view.Jobs, err = r.jobs(ctx, settings, watched)
		return err
	})
	return view, group.Wait()
}
