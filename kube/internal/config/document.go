package config

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preemptd/preemptd/wire"
)

type document struct {
	Queues              []queue           `yaml:"queues"`
	Namespaces          map[string]string `yaml:"namespaces"`
	Policy              policy            `yaml:"policy"`
	PartitionLabel      string            `yaml:"partitionLabel"`
	MaxTerminationGrace *wire.Duration    `yaml:"maxTerminationGrace"`
	KeepOwnerless       bool              `yaml:"keepOwnerless"`
	PreferWithin        []string          `yaml:"preferWithin"`
	Devices             map[string]string `yaml:"devices"`
	TrustPreempted      bool              `yaml:"trustPreempted"`
}

// policy converts to wire.PolicyPatch, so the compiler keeps the two alike.
type policy struct {
	Selectors          []string       `yaml:"selectors"`
	Grace              *wire.Duration `yaml:"grace"`
	BalanceGrace       *wire.Duration `yaml:"balanceGrace"`
	OpportunisticGrace *wire.Duration `yaml:"opportunisticGrace"`
	MaxGrace           *wire.Duration `yaml:"maxGrace"`
	Patience           *wire.Duration `yaml:"patience"`
	Governed           []string       `yaml:"governed"`
	RoundLimit         *float64       `yaml:"roundLimit"`
	Tolerance          *float64       `yaml:"tolerance"`
	Damping            *float64       `yaml:"damping"`
	MasterReserve      *float64       `yaml:"masterReserve"`
	MinRuntime         *wire.Duration `yaml:"minRuntime"`
	IntraQueueOrder    *string        `yaml:"intraQueueOrder"`
	ExecutionPolicy    *string        `yaml:"executionPolicy"`
	StuckAfter         *wire.Duration `yaml:"stuckAfter"`
	MaxGap             *wire.Duration `yaml:"maxGap"`
	Backoff            *wire.Duration `yaml:"backoff"`
	ObserveOnly        *bool          `yaml:"observeOnly"`
	LossAllowance      *wire.Duration `yaml:"lossAllowance"`
	Urgency            *float64       `yaml:"urgency"`
	MaxWait            *wire.Duration `yaml:"maxWait"`
	VictimOrder        *string        `yaml:"victimOrder"`
	ReclaimUngoverned  *bool          `yaml:"reclaimUngoverned"`
	GatherAfter        *wire.Duration `yaml:"gatherAfter"`
	GatherLimit        *float64       `yaml:"gatherLimit"`
	UsageHalfLife      *wire.Duration `yaml:"usageHalfLife"`
}

type queue struct {
	Name          string           `yaml:"name"`
	Parent        string           `yaml:"parent"`
	Quota         quota            `yaml:",inline"`
	Partitions    map[string]quota `yaml:"partitions"`
	Weight        *float64         `yaml:"weight"`
	Priority      int64            `yaml:"priority"`
	Protected     *bool            `yaml:"protected"`
	MinRuntime    *wire.Duration   `yaml:"minRuntime"`
	Fence         bool             `yaml:"fence"`
	LossAllowance *wire.Duration   `yaml:"lossAllowance"`
	Urgency       *float64         `yaml:"urgency"`
	MaxWait       *wire.Duration   `yaml:"maxWait"`
}

func (q queue) wire() wire.Queue {
	converted := wire.Queue{
		Name: q.Name, Parent: q.Parent, Quota: q.Quota.wire(), Weight: q.Weight,
		Priority: q.Priority, Protected: q.Protected, MinRuntime: q.MinRuntime, Fence: q.Fence,
		LossAllowance: q.LossAllowance, Urgency: q.Urgency, MaxWait: q.MaxWait,
	}
	if len(q.Partitions) > 0 {
		converted.Partitions = map[string]wire.Quota{}
		for name, quota := range q.Partitions {
			converted.Partitions[name] = quota.wire()
		}
	}
	return converted
}

type quota struct {
	Guaranteed        quantities `yaml:"guaranteed"`
	GuaranteedPercent *float64   `yaml:"guaranteedPercent"`
	Max               quantities `yaml:"max"`
	MaxPercent        *float64   `yaml:"maxPercent"`
	LendingLimit      quantities `yaml:"lendingLimit"`
}

func (q quota) wire() wire.Quota {
	return wire.Quota{
		Guaranteed: wire.Resources(q.Guaranteed), GuaranteedPercent: q.GuaranteedPercent,
		Max: wire.Resources(q.Max), MaxPercent: q.MaxPercent, LendingLimit: wire.Resources(q.LendingLimit),
	}
}

// quantities are written as in a pod's requests.
type quantities wire.Resources

func (q *quantities) UnmarshalYAML(node *yaml.Node) error {
	var entries map[string]yaml.Node
	if err := node.Decode(&entries); err != nil {
		return err
	}
	*q = quantities{}
	for name, value := range entries {
		if !isResourceName(name) {
			return fmt.Errorf("line %d: %q is not a Kubernetes resource such as cpu, memory or nvidia.com/gpu", value.Line, name)
		}
		var text string
		if err := value.Decode(&text); err != nil {
			return err
		}
		quantity, err := resource.ParseQuantity(text)
		if err != nil || quantity.Sign() < 0 {
			return fmt.Errorf("line %d: %s: %q is not a quantity such as 8, 500m or 64Gi", value.Line, name, text)
		}
		amount := Amount(corev1.ResourceName(name), quantity)
		if amount == MaxAmount {
			return fmt.Errorf("line %d: %s: %s is too large", value.Line, name, text)
		}
		(*q)[name] = amount
	}
	return nil
}

func isResourceName(name string) bool {
	switch corev1.ResourceName(name) {
	case corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourcePods:
		return true
	}
	return (strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) || strings.Contains(name, "/")) &&
		!strings.HasPrefix(name, corev1.DefaultResourceRequestsPrefix) && len(validation.IsQualifiedName(name)) == 0
}

// MaxAmount is the largest amount that Amount returns.
const MaxAmount = 1 << 60

// Amount counts a quantity as kube-scheduler does: cpu in thousandths and the
// rest in whole units, rounded up.
func Amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	scale, perUnit := resource.Scale(0), 1.0
	if name == corev1.ResourceCPU {
		scale, perUnit = resource.Milli, 1000
	}
	switch {
	case quantity.Sign() <= 0:
		return 0
	case quantity.AsApproximateFloat64()*perUnit >= MaxAmount:
		return MaxAmount
	}
	return quantity.ScaledValue(scale)
}

// Quantity writes an amount as a pod's requests would.
func Quantity(name string, amount int64) string {
	switch {
	case name == string(corev1.ResourceCPU):
		return resource.NewMilliQuantity(amount, resource.DecimalSI).String()
	case strings.Contains(name, "/") || name == string(corev1.ResourcePods):
		return strconv.FormatInt(amount, 10)
	}
	return resource.NewQuantity(amount, resource.BinarySI).String()
}
