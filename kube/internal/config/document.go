package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/codec/file"
	"github.com/preemptd/preemptd/wire"
)

type document struct {
	Queues              []queue           `json:"queues"`
	Namespaces          map[string]string `json:"namespaces"`
	Policy              wire.PolicyPatch  `json:"policy"`
	PartitionLabel      string            `json:"partitionLabel"`
	MaxTerminationGrace *wire.Duration    `json:"maxTerminationGrace"`
	MaxBudgetWait       *wire.Duration    `json:"maxBudgetWait"`
	KeepOwnerless       bool              `json:"keepOwnerless"`
	PreferWithin        []string          `json:"preferWithin"`
	Devices             map[string]string `json:"devices"`
	TrustPreempted      bool              `json:"trustPreempted"`
}

// read takes the quantities of JSON, too, as they are typed, which the reader does only for YAML.
func read(name, text, noun string, into any, check func(*faults)) error {
	if text = strings.TrimPrefix(text, "\ufeff"); json.Valid([]byte(text)) {
		text = "--- " + text
	}
	return file.ReadInto(name, strings.NewReader(text), noun, into, func() error {
		var found faults
		if check(&found); len(found.Faults) > 0 {
			return &found.InvalidError
		}
		return nil
	})
}

type faults struct{ engine.InvalidError }

func (f *faults) add(pointer, key, format string, arguments ...any) {
	f.Faults = append(f.Faults, wire.Fault{Pointer: pointer + "/" + pointerKey.Replace(key), Detail: fmt.Sprintf(format, arguments...)})
}

var pointerKey = strings.NewReplacer("~", "~0", "/", "~1")

type queue struct {
	Name   string   `json:"name"`
	Parent string   `json:"parent"`
	OpenTo []string `json:"openTo"`
	quota
	Partitions    map[string]quota `json:"partitions"`
	Weight        *float64         `json:"weight"`
	Priority      int64            `json:"priority"`
	Protected     *bool            `json:"protected"`
	MinRuntime    *wire.Duration   `json:"minRuntime"`
	Fence         bool             `json:"fence"`
	LossAllowance *wire.Duration   `json:"lossAllowance"`
	Urgency       *float64         `json:"urgency"`
	MaxWait       *wire.Duration   `json:"maxWait"`
}

func (q queue) wire(pointer string, found *faults) wire.Queue {
	converted := wire.Queue{
		Name: q.Name, Parent: q.Parent, Quota: q.quota.wire(pointer, found), Weight: q.Weight,
		Priority: q.Priority, Protected: q.Protected, MinRuntime: q.MinRuntime, Fence: q.Fence,
		LossAllowance: q.LossAllowance, Urgency: q.Urgency, MaxWait: q.MaxWait,
	}
	if len(q.Partitions) > 0 {
		converted.Partitions = map[string]wire.Quota{}
		for name, quota := range q.Partitions {
			converted.Partitions[name] = quota.wire(pointer+"/partitions/"+pointerKey.Replace(name), found)
		}
	}
	return converted
}

type quota struct {
	Guaranteed        quantities `json:"guaranteed"`
	GuaranteedPercent *float64   `json:"guaranteedPercent"`
	Max               quantities `json:"max"`
	MaxPercent        *float64   `json:"maxPercent"`
	LendingLimit      quantities `json:"lendingLimit"`
}

func (q quota) wire(pointer string, found *faults) wire.Quota {
	return wire.Quota{
		Guaranteed: q.Guaranteed.amounts(pointer+"/guaranteed", found), GuaranteedPercent: q.GuaranteedPercent,
		Max: q.Max.amounts(pointer+"/max", found), MaxPercent: q.MaxPercent, LendingLimit: q.LendingLimit.amounts(pointer+"/lendingLimit", found),
	}
}

// quantities are written as in a pod's requests.
type quantities map[string]string

func (q quantities) amounts(pointer string, found *faults) wire.Resources {
	if q == nil {
		return nil
	}
	amounts := wire.Resources{}
	for _, name := range slices.Sorted(maps.Keys(q)) {
		text := q[name]
		quantity, err := resource.ParseQuantity(text)
		switch amounts[name] = Amount(corev1.ResourceName(name), quantity); {
		case !isResourceName(name):
			found.add(pointer, name, "%q is not a Kubernetes resource such as cpu, memory or nvidia.com/gpu", name)
		case err != nil || quantity.Sign() < 0:
			found.add(pointer, name, "%q is not a quantity such as 8, 500m or 64Gi", text)
		case amounts[name] == MaxAmount:
			found.add(pointer, name, "%s is too large", text)
		}
	}
	return amounts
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
