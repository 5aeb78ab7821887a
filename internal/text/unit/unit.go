// Package unit says how people count a cluster's resources.
package unit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/wire"
)

// The kinds of resource, from the dearest. One that is not known is likely a kind of accelerator.
const (
	gpus = iota
	unknown
	cores
	minor
)

var bytesIn = map[wire.Scale]float64{wire.ScaleBytes: 1, wire.ScaleMiB: 1 << 20}

func kindOf(resource string) int {
	word, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(path.Base(resource)), "_", "-"), "-")
	switch whole := strings.EqualFold(strings.TrimSuffix(path.Base(resource), "_milli"), word); {
	case whole && (word == "gpu" || word == "gpus"):
		return gpus
	case whole && slices.Contains([]string{"cpu", "cpus", "cores", "vcores"}, word):
		return cores
	case slices.Contains([]string{"memory", "mem", "pods", "ephemeral", "hugepages"}, word):
		return minor
	}
	return unknown
}

// Of gives the units of a cluster's resources, the dearest first. Where its scheduler has stated
// no scale, a name that ends in _milli counts thousandths, and any other whole things.
func Of(resources []string, stated wire.Scales) []wire.Unit {
	resources = slices.Compact(slices.SortedFunc(slices.Values(resources), func(a, b string) int {
		return cmp.Or(kindOf(a)-kindOf(b), cmp.Compare(a, b))
	}))
	ofKind := map[int]int{}
	for _, resource := range resources {
		ofKind[kindOf(resource)]++
	}
	units := make([]wire.Unit, len(resources))
	for i, resource := range resources {
		kind := kindOf(resource)
		u := wire.Unit{Resource: resource, Name: resource, Per: 1, Minor: kind == minor && ofKind[minor] < len(resources)}
		switch whole, milli := strings.CutSuffix(resource, "_milli"); {
		case stated[resource] == wire.ScaleMilli, stated[resource] == "" && milli:
			u.Name, u.Per = whole, 1000
		case bytesIn[stated[resource]] > 0:
			u.Name, u.Per = strings.TrimPrefix(resource+" GiB", "memory "), 1<<30/bytesIn[stated[resource]]
		}
		if name := map[int]string{gpus: "GPU", cores: "core"}[kind]; name != "" && ofKind[kind] == 1 {
			u.Name = name
		}
		units[i] = u
	}
	return units
}

// Main keeps those that a table has room for. The first is always one.
func Main(units []wire.Unit) []wire.Unit {
	const most = 3
	var kept []wire.Unit
	for i, u := range units {
		if i == 0 || !u.Minor && len(kept) < most {
			kept = append(kept, u)
		}
	}
	return kept
}

// Hours turns resource-seconds in the scheduler's units into hours of u.
func Hours(u wire.Unit, resourceSeconds float64) float64 { return resourceSeconds / u.Per / 3600 }
