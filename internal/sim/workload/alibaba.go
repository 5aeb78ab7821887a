package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// The columns of Alibaba's 2023 GPU cluster trace: Weng et al., "Beware of
// Fragmentation", USENIX ATC 2023.
var (
	alibabaPodColumns = []string{
		"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli", "qos", "creation_time", "deletion_time", "scheduled_time",
	}
	alibabaNodeColumns = []string{"sn", "cpu_milli", "memory_mib", "gpu"}
)

func isAlibaba(t *table) bool { return len(t.rowLacks(alibabaPodColumns)) == 0 }

// readAlibabaPods makes each pod a job of one task, in the queue of its QoS class.
func (r *jobReader) readAlibabaPods() error {
	unscheduled := 0
	err := r.eachRow(func() error {
		if r.text("scheduled_time") == "" {
			unscheduled++
			return nil
		}
		job := Job{ID: r.text("name"), Saving: r.saving}
		var cpu, memory, gpus, partOfGPU int64
		var created, scheduled, deleted time.Duration
		err := cmp.Or(
			required(r.table, "qos", &job.Queue, parseText),
			required(r.table, "cpu_milli", &cpu, parseAmount),
			required(r.table, "memory_mib", &memory, parseAmount),
			required(r.table, "num_gpu", &gpus, parseThousand),
			required(r.table, "gpu_milli", &partOfGPU, parseThousand),
			required(r.table, "creation_time", &created, parseDuration),
			required(r.table, "scheduled_time", &scheduled, parseDuration),
			required(r.table, "deletion_time", &deleted, parseDuration),
		)
		if err != nil {
			return err
		}
		if deleted < scheduled {
			return errors.New("deletion_time is before scheduled_time")
		}
		job.Size = wire.Resources{"cpu_milli": cpu, "memory_mib": memory, "gpu_milli": gpus * partOfGPU}
		maps.DeleteFunc(job.Size, func(_ string, amount int64) bool { return amount == 0 })
		if len(job.Size) == 0 {
			return errors.New("the pod asks for nothing")
		}
		return r.add(r.line, job, submission{seconds: created.Seconds()}, 1, deleted-scheduled)
	})
	r.note("Read as Alibaba's GPU cluster trace (Weng et al., USENIX ATC 2023). Each pod's queue is its QoS class.")
	r.noteCount("Left out %s that the trace never scheduled, for which it gives no running time.", unscheduled, "pod")
	return err
}

// AddAlibabaNodes adds the nodes of a node list from Alibaba's trace.
func (c *Cluster) AddAlibabaNodes(file io.Reader) error {
	text, err := ReadText(file)
	if err != nil {
		return err
	}
	t, err := openTable(text, alibabaNodeColumns)
	if err != nil {
		return err
	}
	before := len(c.Nodes)
	err = t.eachRow(func() error {
		if len(c.Nodes) == MaxNodes {
			return fmt.Errorf("there are more than %d nodes", MaxNodes)
		}
		var id string
		var cpu, memory, gpus int64
		err := cmp.Or(
			required(t, "sn", &id, parseText),
			required(t, "cpu_milli", &cpu, parseAmount),
			required(t, "memory_mib", &memory, parseAmount),
			required(t, "gpu", &gpus, parseThousand),
		)
		c.Nodes = append(c.Nodes, wire.Node{
			ID: id, Capacity: wire.Resources{"cpu_milli": cpu, "memory_mib": memory, "gpu_milli": gpus * 1000},
		})
		return err
	})
	if err == nil && len(c.Nodes) == before {
		return errors.New("it has no nodes")
	}
	return err
}

func parseThousand(text string) (int64, error) {
	amount, err := parseAmount(text)
	if err == nil && amount > 1000 {
		err = fmt.Errorf("%q is more than 1000", text)
	}
	return amount, err
}
