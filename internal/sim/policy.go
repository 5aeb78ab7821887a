package sim

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

// Policy is one way to run the cluster.
type Policy struct {
	Name string `json:"name"`
	// Settings go into every snapshot. With none, the scheduler never asks.
	Settings *wire.PolicyPatch `json:"settings"`
	// Newest has the scheduler preempt by itself, as Kueue and Slurm do.
	Newest bool `json:"newest"`
	// Search is how Newest finds its victims.
	Search Search `json:"-"`
	// Checkpointing makes the jobs that can do so save their work when warned.
	Checkpointing bool `json:"checkpointing"`
	// Freezing makes every task that is not in a gang of several save its work when warned, whether or not it was written to.
	Freezing bool `json:"freezing"`
	// Swept marks one of a range of allowances, which a plot joins with a line.
	Swept bool `json:"-"`
}

// The names of the built-in policies.
const (
	None          = "none"
	YARN          = "yarn"
	FIFO          = "fifo"
	Newest        = "newest"
	Default       = "default"
	Checkpointing = "checkpointing"
	Freezing      = "freezing"
)

// Policies returns the built-in policies, in the order in which they are shown.
func Policies() []Policy {
	fifo := []string{"fifo"}
	return []Policy{
		{Name: None},
		{Name: YARN, Settings: &wire.PolicyPatch{Selectors: fifo, RoundLimit: new(0.1), Damping: new(0.2), Tolerance: new(0.1)}},
		{Name: FIFO, Settings: &wire.PolicyPatch{Selectors: fifo}},
		{Name: Newest, Newest: true},
		{Name: Default, Settings: &wire.PolicyPatch{}},
		{Name: Checkpointing, Settings: &wire.PolicyPatch{}, Checkpointing: true},
		{Name: Freezing, Settings: &wire.PolicyPatch{}, Freezing: true},
	}
}

// WithAllowance is the default policy with another lossAllowance.
func WithAllowance(allowance time.Duration) Policy {
	stated := wire.Duration(allowance)
	return Policy{Name: "allow-" + stated.String(), Settings: &wire.PolicyPatch{LossAllowance: &stated}, Swept: true}
}

// ParsePolicy reads a user's policy: NAME={JSON}, NAME=FILE, or FILE, which is
// named after the file.
func ParsePolicy(text string) (Policy, error) {
	name, source, named := strings.Cut(text, "=")
	if strings.HasPrefix(text, "{") || name == "" {
		return Policy{}, errors.New(`give the policy a name, as in mine={"grace":"1m"}`)
	}
	if !named {
		name, source = strings.TrimSuffix(filepath.Base(text), filepath.Ext(text)), text
	}
	body := []byte(source)
	if !strings.HasPrefix(strings.TrimSpace(source), "{") {
		file, err := os.Open(source)
		if err != nil {
			return Policy{}, err
		}
		defer file.Close()
		if body, err = workload.ReadText(file); err != nil {
			return Policy{}, err
		}
	}
	settings, err := decode.Policy(body)
	if err != nil {
		return Policy{}, err
	}
	if wire.DefaultPolicy().With(settings).ExecutionPolicy != wire.ExecutionGuaranteed {
		return Policy{}, errors.New(`the simulated scheduler has no opportunistic containers, so executionPolicy must be "guaranteed"`)
	}
	return Policy{Name: name, Settings: &settings}, nil
}

// Scheduler is how the scheduler behaves, under every policy.
type Scheduler struct {
	// Interval is the time between rounds.
	Interval time.Duration
	// KillDelay is how long a killed container keeps its room.
	KillDelay time.Duration
	// Cycle is the time between the scheduler's passes over its queues, or 0 if it acts on each change at once.
	Cycle time.Duration
	// RequeueDelay is how long a victim is kept from starting again.
	RequeueDelay time.Duration
	// LeastGrace is what a job that saves asks for, however quick its save is.
	LeastGrace time.Duration
	// Cautious stops all lending while a queue is owed room that no claim holds.
	Cautious bool
	// NoReservations leaves it to claims to keep room for a queue that is owed it.
	NoReservations bool
	// Admits starts only what the service lets in, as the Kubernetes bridge does. It adds the selector lend.
	Admits bool
	// Heartbeats places containers as YARN's CapacityScheduler does: node by node, and with no gangs.
	Heartbeats bool
	// StartDelay is how long a container holds its room before it can work.
	StartDelay time.Duration
	// TimeLimits tells the service the limits of the jobs that have one.
	TimeLimits bool
	// Withhold leaves racks, second choices of card and the deadlines of drains out of
	// the snapshots. The scheduler itself still keeps to them.
	Withhold bool
}

// DefaultScheduler asks as often as YARN's preemption monitor does.
var DefaultScheduler = Scheduler{Interval: 3 * time.Second, KillDelay: 10 * time.Second}
