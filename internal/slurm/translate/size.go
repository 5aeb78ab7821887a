package translate

import (
	"cmp"
	"sort"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

// size is what a pending job asks for, before it is divided among nodes.
type size struct {
	*command.Job
	minNodes, tasks, cpusPerTask int64
	// The generic resources, by name. cpusPer and memoryPer are for each one of them.
	perJob, perNode, perTask, cpusPer, memoryPer map[string]int64
	// types are those that it names, such as "gpu:a100".
	types []string
	// exclusive takes all of a node's CPUs and GPUs, and allMemory all its memory.
	exclusive, allMemory, countsMemory, taskPerCore bool
}

func (b *builder) sizeOf(job *command.Job, partitions []string) *size {
	s := &size{
		Job: job, minNodes: 1, tasks: max(1, int64(job.Tasks)), cpusPerTask: 1, countsMemory: b.countsMemory,
		exclusive:   b.noShare || job.Shared.Has("none", "user", "mcs", "topo"),
		taskPerCore: job.TasksPerCore == 1 || b.selection.Has("CR_ONE_TASK_PER_CORE"),
	}
	for resource := range command.Resources(job.Requested) {
		switch resource.Name {
		case cpu:
			s.cpusPerTask = max(1, divideUp(resource.Count, s.tasks))
		case "node":
			s.minNodes = max(1, resource.Count)
		}
	}
	if job.TasksPerNode > 0 {
		s.minNodes = max(s.minNodes, divideUp(s.tasks, int64(job.TasksPerNode)))
	}
	s.perJob = s.add(s.add(nil, job.GresPerJob, 1), job.Requested, 1)
	s.perNode = s.add(s.add(nil, job.GresPerNode, 1), job.GresPerSocket, max(1, int64(job.SocketsPerNode)))
	s.perTask = s.add(nil, job.GresPerTask, 1)
	s.cpusPer, s.memoryPer = s.add(nil, job.CPUsPerGres, 1), s.add(nil, job.MemoryPerGres, 1)
	// Slurm shows a default in those fields only once it has tried the job, and even where the job's own option beats it.
	if s.perJob[gpu]+s.perNode[gpu]+s.perTask[gpu] > 0 {
		if cpus := b.defaultOf("DefCpuPerGPU", partitions); cpus > 0 && s.cpusPer == nil && !job.Flags.Has("JOB_CPUS_SET", "EXACT_CPU_COUNT_REQUESTED") {
			s.cpusPer = map[string]int64{gpu: cpus}
		}
		if megabytes := b.defaultOf("DefMemPerGPU", partitions); megabytes > 0 && s.memoryPer == nil && !job.Flags.Has("JOB_MEM_SET", "EXACT_MEMORY_REQUESTED") {
			s.memoryPer = map[string]int64{gpu: megabytes}
		}
	}
	s.allMemory = b.countsMemory && job.MemoryPerNode == 0 && job.MemoryPerCPU == 0 && s.memoryPer == nil
	return s
}

// defaultOf is the largest that any of the partitions has, or else takes from the cluster.
func (b *builder) defaultOf(name string, partitions []string) (largest int64) {
	in := func(fields command.Fields) int64 {
		_, rest, _ := strings.Cut(fields["JobDefaults"], name+"=")
		value, _, _ := strings.Cut(rest, ",")
		amount, _ := strconv.ParseInt(value, 10, 64)
		return amount
	}
	for _, partition := range partitions {
		largest = max(largest, cmp.Or(in(b.partitions[partition]), in(b.view.Settings)))
	}
	return largest
}

// add raises amounts to those of a list, which may give a resource both by its types and in all.
func (s *size) add(amounts map[string]int64, list string, times int64) map[string]int64 {
	var typed map[string]int64
	for gres := range command.Resources(list) {
		if !gres.Generic || gres.Count == 0 {
			continue
		}
		if amounts == nil {
			amounts = map[string]int64{}
		}
		if gres.Type != "" {
			if typed == nil {
				typed = map[string]int64{}
			}
			s.types, typed[gres.Name] = append(s.types, gres.Name+":"+gres.Type), typed[gres.Name]+gres.Count
		}
		amounts[gres.Name] = max(amounts[gres.Name], gres.Count*times, typed[gres.Name]*times)
	}
	return amounts
}

func divideUp(total, parts int64) int64 { return (total + parts - 1) / parts }

func divideDown(total, parts int64) int64 { return total / parts }

// fewestNodes is how many nodes of a model the job needs, or 0 if most are not enough.
// Slurm would also spread the job thinner, but that would take more victims.
func (s *size) fewestNodes(m *model, most int64) int64 {
	fits := func(nodes int64) bool {
		for name, amount := range s.member(m, nodes, divideUp) {
			if amount > m.capacity[name] {
				return false
			}
		}
		return true
	}
	if s.minNodes <= most && fits(s.minNodes) {
		return s.minNodes
	}
	nodes := s.minNodes + int64(sort.Search(int(max(0, most-s.minNodes+1)), func(more int) bool { return fits(s.minNodes + int64(more)) }))
	if nodes > most {
		return 0
	}
	return nodes
}

// larger is how many of the nodes get what is left over by dividing down.
func (s *size) larger(nodes int64) int64 {
	larger := s.tasks % nodes
	for _, total := range s.perJob {
		larger = max(larger, total%nodes)
	}
	return larger
}

// member is what the job needs on one of its nodes.
func (s *size) member(m *model, nodes int64, divide func(total, parts int64) int64) wire.Resources {
	tasks := max(1, divide(s.tasks, nodes))
	needs := wire.Resources{}
	for name, amount := range s.perNode {
		needs[name] = amount
	}
	for name, amount := range s.perTask {
		needs[name] = max(needs[name], times(amount, tasks))
	}
	for name, total := range s.perJob {
		needs[name] = max(needs[name], divide(total, nodes), 1)
	}
	cpusPerTask := s.cpusPerTask
	if s.taskPerCore {
		cpusPerTask = divideUp(cpusPerTask, m.threads) * m.threads
	}
	cpus, megabytes := max(times(tasks, cpusPerTask), int64(s.MinCPUsPerNode)), int64(0)
	for name, amount := range needs {
		cpus, megabytes = max(cpus, times(amount, s.cpusPer[name])), max(megabytes, times(amount, s.memoryPer[name]))
	}
	if s.ThreadsPerCore > 0 && !s.taskPerCore {
		cpus = max(cpus, divideUp(cpus, int64(s.ThreadsPerCore))*m.threads)
	}
	needs[cpu] = divideUp(cpus, m.unit) * m.unit
	if s.exclusive {
		for name, amount := range m.capacity {
			if name != memory && name != ownNode {
				needs[name] = max(needs[name], amount)
			}
		}
	}
	switch {
	case !s.countsMemory:
	case s.allMemory:
		needs[memory] = m.capacity[memory]
	case megabytes > 0:
		needs[memory] = megabytes
	default:
		needs[memory] = max(times(int64(s.MemoryPerNode), 1), times(int64(s.MemoryPerCPU), needs[cpu]))
	}
	return needs
}

// times stops far above what any node has, and far below where a snapshot's sums would overflow.
func times(a, b int64) int64 { return int64(min(float64(a)*float64(b), 1<<40)) }
