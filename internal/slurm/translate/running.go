package translate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/wire"
)

const (
	// limitCheck is how often the controller looks for jobs that are past their limit.
	limitCheck = 30 * time.Second
	// cancelNotice is the grace of a job that will not run again.
	cancelNotice = 10 * time.Minute
)

// The words of a job's own comment that the bridge heeds.
const (
	CheckpointWord = "preemptd:checkpoint"
	MovableWord    = "preemptd:movable"
	GraceWord      = "preemptd:grace="
)

// ContainerID names one run of a job on one node.
func ContainerID(job *command.Job, node string) string {
	return fmt.Sprintf("%s-r%d-%s", job.ID(), job.Restarts, node)
}

// Task names a job's work across its runs. It has the owner because job ids come
// round again, and nobody should resume from a stranger's checkpoint.
func Task(job *command.Job) string { return fmt.Sprintf("uid-%d", job.UID) }

// Requeueable reports whether a job is requeued when it is stopped, and not cancelled. Its owner can turn requeueing
// off at any time. That does not count once it has been warned of a requeue, unless any job may be cancelled.
func Requeueable(c *config.Config, job *command.Job) bool {
	note := ReadNote(job)
	return job.Batch && (job.Requeue || note.Warned() && !note.Cancel && (c.AllowCancel == nil || !*c.AllowCancel))
}

func (b *builder) addRunning() {
	var leaders []*command.Job
	parts := map[int64][]*command.Job{}
	for _, job := range b.view.Jobs {
		switch {
		case !job.Running():
		case job.Leader != 0 && int64(job.Leader) != job.Record:
			parts[int64(job.Leader)] = append(parts[int64(job.Leader)], job)
		default:
			leaders = append(leaders, job)
		}
	}
	for _, job := range leaders {
		b.addJob(job, parts[job.Record])
		delete(parts, job.Record)
	}
	// Parts whose leader has ended are about to, and only take room.
	for _, job := range b.view.Jobs {
		if left := parts[int64(job.Leader)]; left != nil {
			delete(parts, int64(job.Leader))
			b.addJob(left[0], left[1:])
		}
	}
}

func (b *builder) addJob(job *command.Job, parts []*command.Job) {
	app := b.newApp(job.ID(), job)
	note := ReadNote(job)
	_, setAside := b.outside.SetAside[app.ID]
	stoppable := b.config.AllowCancel == nil || *b.config.AllowCancel || Requeueable(b.config, job)
	template := wire.Container{
		StartedAt: job.Started.Time(), EndsBy: b.endsBy(job), Task: Task(job), Preempted: &note.Preempted,
		Protected: !stoppable || setAside || job.State.Has("SUSPENDED") || job.Leader != 0 && int64(job.Leader) != job.Record,
	}
	for word := range strings.FieldsSeq(job.Comment) {
		if word == CheckpointWord {
			app.OnPreempt, template.Checkpointable = wire.OnPreemptCheckpoint, true
		} else if text, ok := strings.CutPrefix(word, GraceWord); ok {
			grace, _ := time.ParseDuration(text)
			app.Grace = wire.Duration(min(max(grace, 0), 24*time.Hour))
		}
	}
	app.Grace = max(app.Grace, wire.Duration(b.outside.Signals[job.Submission()].Notice))
	if b.config.AllowCancel == nil && !Requeueable(b.config, job) {
		app.NoRestart, app.Grace = true, max(app.Grace, wire.Duration(cancelNotice))
	}
	app.Containers = b.containers(job, template)
	for _, part := range parts {
		for _, container := range b.containers(part, template) {
			same := slices.IndexFunc(app.Containers, func(c wire.Container) bool { return c.Node == container.Node })
			if same < 0 {
				app.Containers = append(app.Containers, container)
				continue
			}
			for name, amount := range container.Resources {
				app.Containers[same].Resources[name] += amount
			}
		}
	}
	if len(app.Containers) > 1 {
		app.MinContainers = int64(len(app.Containers))
	}
	if len(app.Containers) > 0 {
		if slices.Contains(strings.Fields(job.Comment), MovableWord) {
			b.offeredToMove = append(b.offeredToMove, len(b.Snapshot.Apps))
		}
		b.Snapshot.Apps, b.Jobs[app.ID] = append(b.Snapshot.Apps, app), job
	}
}

func (b *builder) containers(job *command.Job, template wire.Container) []wire.Container {
	var cpus, weights int64
	for resource := range command.Resources(job.Allocated) {
		if resource.Name == cpu && !job.State.Has("SUSPENDED") {
			cpus = resource.Count
		}
	}
	for _, share := range job.Allocation {
		weights += share.Weight
	}
	containers := make([]wire.Container, 0, len(job.Allocation))
	for i, share := range job.Allocation {
		node, live := b.index[share.Node]
		if !live {
			continue
		}
		// What is free there is not known for the moment.
		b.nodes[node].Unschedulable = b.nodes[node].Unschedulable || job.Guessed
		c := template
		c.ID, c.Node = ContainerID(job, share.Node), share.Node
		c.Resources = wire.Resources{cpu: cpus * share.Weight / max(1, weights)}
		if b.countsMemory {
			c.Resources[memory] = share.Memory
		}
		if i < len(job.Gres) {
			for gres := range command.Resources(job.Gres[i]) {
				if gres.Count > 0 {
					c.Resources[gres.Name] += gres.Count
				}
			}
		}
		if job.Shared.Has("user", "mcs") {
			c.Resources[openNode], b.anyOwned = openNodeSize, true
		}
		// An administrator has set this node aside for it.
		c.Protected = c.Protected || b.reserved.of(job.Reservation).Test(uint(node))
		containers = append(containers, c)
	}
	return containers
}

// endsBy is when Slurm will have killed the job, which is later than its limit.
func (b *builder) endsBy(job *command.Job) time.Time {
	terms := b.partitions[job.Partitions]
	if over := terms["OverTimeLimit"]; over == "" || over == "NONE" {
		terms = b.view.Settings
	}
	if job.Limit == 0 || job.Ends == 0 || job.State.Has("SUSPENDED", "CONFIGURING") || terms["OverTimeLimit"] == "UNLIMITED" {
		return time.Time{}
	}
	overrun := time.Duration(terms.Int("OverTimeLimit"))*time.Minute + time.Duration(b.view.Settings.Int("KillWait"))*time.Second
	return job.Ends.Time().Add(overrun + limitCheck)
}
