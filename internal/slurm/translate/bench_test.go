package translate

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
)

// copies repeats a recording's entries, as Slurm indents them, with other ids and on other nodes.
func copies(version, list string, count int) []byte {
	var recording map[string]jsontext.Value
	var entries []jsontext.Value
	lenient := jsontext.AllowInvalidUTF8(true)
	if json.Unmarshal([]byte(recorded(version, list+".json.gz")), &recording, lenient) != nil || json.Unmarshal(recording[list], &entries, lenient) != nil {
		panic("the recording is not JSON")
	}
	varying := regexp.MustCompile(`job_id": (?:\{[^}]*"number": )?[1-9]\d*|"n[1-4]"`)
	out := bytes.NewBufferString(`{"` + list + `": [`)
	for i := range count {
		entry, copied, from := entries[i%len(entries)], i/len(entries), 0
		if i < len(entries) {
			entries[i] = varying.ReplaceAll(entry, []byte("$0\x00"))
			entry = entries[i]
		}
		for at, char := range entry {
			if char == 0 && entry[at-1] == '"' {
				fmt.Fprintf(out, `%s-%d"`, entry[from:at-1], copied%1250)
				from = at + 1
			} else if char == 0 {
				fmt.Fprintf(out, "%s%04d", entry[from:at], copied)
				from = at + 1
			}
		}
		fmt.Fprintf(out, "%s,", entry[from:])
	}
	return append(bytes.TrimSuffix(out.Bytes(), []byte(",")), "]}"...)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBuild goes from Slurm's JSON to the snapshot, for 5,000 nodes and 50,000 jobs.
func BenchmarkBuild(b *testing.B) {
	for _, version := range versions {
		b.Run(version, func(b *testing.B) {
			nodes, jobs, view := copies(version, "nodes", 5000), copies(version, "jobs", 50_000), recordedView(version)
			teams := must(config.Parse("f.yaml", []byte(teams)))
			var reading, building time.Duration
			for b.Loop() {
				began := cpuTime()
				view.Nodes, view.Jobs = must(command.ReadNodes(bytes.NewReader(nodes))), must(command.ReadJobs(bytes.NewReader(jobs)))
				read := cpuTime()
				snapshot := Build(teams, view, directory).Snapshot
				reading, building = reading+read-began, building+cpuTime()-read
				if len(snapshot.Nodes) != 5000 || len(snapshot.Apps) < 35_000 || !strings.Contains(snapshot.Apps[0].Containers[0].Node, "-") {
					b.Fatalf("%d nodes and %d apps", len(snapshot.Nodes), len(snapshot.Apps))
				}
			}
			b.ReportMetric(float64(len(nodes)+len(jobs))/1e6, "MB")
			b.ReportMetric(reading.Seconds()/float64(b.N), "read-cpu-s/op")
			b.ReportMetric(building.Seconds()/float64(b.N), "build-cpu-s/op")
		})
	}
}
