package cluster

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// Amount is one member of a resources object.
type Amount struct {
	Resource string
	Value    int64
}

// Amounts stands for a resources object in a Draft. The zero value is an absent one.
type Amounts int32

// amountTable keeps each different resources object once, until all the names
// are known and vectors can be made.
type amountTable struct {
	resources []string
	badNames  resource.Set
	// Both are indexed by Amounts. A packed entry is a resource.Set and then the value of each of its members.
	packed names
	faulty []bool
	// scratch is where an entry is packed.
	values  [resource.MaxKinds]int64
	scratch []byte
}

// Amounts returns the handle of a resources object, whose names all differ.
// Faults in it are reported wherever the handle is used.
func (d *Draft) Amounts(members []Amount) Amounts {
	t := &d.amounts
	var named resource.Set
	faulty := false
	for _, member := range members {
		r := slices.Index(t.resources, member.Resource)
		if r < 0 {
			if r = len(t.resources); r == resource.MaxKinds {
				d.Exceed("", resource.MaxKinds, "resource names")
				return 0
			}
			t.resources = append(t.resources, strings.Clone(member.Resource))
			if member.Resource == "" || !storable(member.Resource) {
				t.badNames = t.badNames.With(r)
			}
		}
		named, t.values[r] = named.With(r), member.Value
		faulty = faulty || member.Value < 0
	}
	t.scratch = binary.LittleEndian.AppendUint64(t.scratch[:0], uint64(named))
	for r := range named.All() {
		t.scratch = binary.LittleEndian.AppendUint64(t.scratch, uint64(t.values[r]))
	}
	number, isNew := t.packed.number(string(t.scratch))
	if isNew {
		t.faulty = push(t.faulty, faulty || named&t.badNames != 0)
		if int(number)*len(t.resources) > MaxAmounts {
			d.Exceed("", MaxAmounts, "different sizes, capacities and quotas × resource names")
		}
	}
	return Amounts(number)
}

// each visits the members of a, by their index in t.resources.
func (t *amountTable) each(a Amounts, visit func(r int, value int64)) {
	rest := t.packed.list[a]
	next := func() uint64 {
		word := binary.LittleEndian.Uint64([]byte(rest[:8]))
		rest = rest[8:]
		return word
	}
	for r := range resource.Set(next()).All() {
		visit(r, int64(next()))
	}
}

func (d *Draft) requiredAmounts(at *place, field string, a Amounts) {
	if a == 0 {
		d.Add(at.pointer(field), "is required")
	}
	d.optionalAmounts(at, field, a)
}

func (d *Draft) optionalAmounts(at *place, field string, a Amounts) {
	if !d.amounts.faulty[a] {
		return
	}
	pointer := at.pointer(field)
	d.amounts.each(a, func(r int, value int64) {
		name := d.amounts.resources[r]
		d.key(pointer, name)
		if value < 0 && !d.Stopped() {
			d.Add(pointer+Token(name), "must not be negative, and is %d", value)
		}
	})
}

// vectors turns Amounts into vectors, with the resources in the order of their names.
type vectors struct {
	table *amountTable
	names []string
	rank  []int32
	rows  resource.Table
}

func newVectors(t *amountTable) vectors {
	v := vectors{
		table: t,
		names: slices.Sorted(slices.Values(t.resources)),
		rank:  ranks(sorted(len(t.resources), func(r int32) string { return t.resources[r] })),
		rows:  resource.NewTable(len(t.faulty), len(t.resources)),
	}
	for a := Amounts(1); int(a) < len(t.faulty); a++ {
		row := v.of(a)
		// Negative amounts are already refused, and must not upset the sums.
		t.each(a, func(r int, value int64) { row[v.rank[r]] = max(value, 0) })
	}
	return v
}

// of is shared by all that use a. It is all zeros if a is absent.
func (v *vectors) of(a Amounts) resource.Vector { return v.rows.Row(int32(a)) }

func (v *vectors) zero() resource.Vector { return make(resource.Vector, len(v.names)) }

func (v *vectors) named(a Amounts) resource.Set {
	var named resource.Set
	v.table.each(a, func(r int, _ int64) { named = named.With(int(v.rank[r])) })
	return named
}
