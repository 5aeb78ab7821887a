package unit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

// Find returns a resource's unit. One that is not listed counts in the scheduler's own.
func Find(units []wire.Unit, resource string) wire.Unit {
	if i := slices.IndexFunc(units, func(u wire.Unit) bool { return u.Resource == resource }); i >= 0 {
		return units[i]
	}
	return wire.Unit{Resource: resource, Name: resource, Per: 1}
}

// Number is an amount in the scheduler's units as a number of u, such as "0.25".
func Number(amount int64, u wire.Unit) string {
	if u.Per == 1 {
		return strconv.FormatInt(amount, 10)
	}
	text := strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(float64(amount)/u.Per, 'f', 3, 64), "0"), ".")
	if text == "0" && amount > 0 {
		return "<0.001"
	}
	return text
}

// Quantity spells an amount in the scheduler's units, such as "4 GPUs", "0.5 CPU" or "256 MiB".
func Quantity(amount int64, u wire.Unit) string {
	name := u.Name
	switch {
	case name == "GPU" || name == "core":
		if name = strings.Replace(name, "core", "CPU", 1); amount == 0 || float64(amount) > u.Per {
			name += "s"
		}
	case u.Per > 1 && strings.HasSuffix(name, "GiB"):
		if name = "GiB"; amount > 0 && float64(amount) < u.Per {
			name, u.Per = "MiB", u.Per/1024
		}
		if !strings.HasPrefix(u.Resource, "mem") {
			name += " of " + u.Resource
		}
	}
	return Number(amount, u) + " " + name
}

// Amounts spells resources in the order of their units, such as "1 GPU, 2 CPUs and 4 GiB", or "nothing".
func Amounts(amounts wire.Resources, units []wire.Unit) string {
	// Every pod takes one of its node's pods, which tells nobody anything.
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(amounts)), func(name string) bool { return amounts[name] == 0 })
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "pods" })
	}
	place := func(name string) uint {
		return uint(slices.IndexFunc(units, func(u wire.Unit) bool { return u.Resource == name }))
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(place(a), place(b)) })
	for i, name := range names {
		names[i] = Quantity(amounts[name], Find(units, name))
	}
	return cmp.Or(phrase.List(names), "nothing")
}
