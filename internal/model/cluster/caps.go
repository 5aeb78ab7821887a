package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// CapDraft is a wire.Cap.
type CapDraft struct {
	Name      string
	Resources Amounts
	Apps      *int64
}

// AddCap adds the next cap.
func (d *Draft) AddCap(c CapDraft) {
	at := item("/caps", len(d.caps))
	if d.full(&at, len(d.caps), MaxCaps, "caps") {
		return
	}
	d.id(&at, "name", c.Name)
	d.optionalAmounts(&at, "resources", c.Resources)
	if c.Apps != nil {
		d.notNegative(&at, "apps", *c.Apps)
	}
	d.caps = push(d.caps, c)
}

func (d *Draft) mentionCaps(at *place, names []string) (numbers []int32) {
	if len(names) > MaxRequestCaps {
		d.Exceed(at.pointer("caps"), MaxRequestCaps, "caps of one request")
		return nil
	}
	for i, name := range names {
		numbers = append(numbers, d.mention(at, "caps/"+strconv.Itoa(i), &d.capNames, name, 2*MaxCaps, "different cap names"))
	}
	return numbers
}

func (b *builder) buildCaps() {
	unlimited := slices.Repeat(resource.Vector{resource.Unlimited}, len(b.c.Resources))
	// Caps of one size share a vector, so that MaxAmounts bounds them too.
	limits := map[Amounts]resource.Vector{0: unlimited}
	for _, from := range b.unique("/caps", "name", len(b.caps), func(i int32) string { return b.caps[i].Name }) {
		draft := b.caps[from]
		if _, known := limits[draft.Resources]; !known {
			limits[draft.Resources] = b.limit(draft.Resources, new(resource.Set))
		}
		b.c.Caps = append(b.c.Caps, Cap{draft.Name, limits[draft.Resources], *cmp.Or(draft.Apps, new(int64(resource.Unlimited)))})
		b.sortedCapNames = append(b.sortedCapNames, draft.Name)
	}
	b.capOf = resolve(b.capNames.list, b.sortedCapNames)
}

func (b *builder) linkCaps(request int32) {
	r := &b.requests[request]
	for i, number := range r.Caps {
		if r.Caps[i] = b.capOf[number]; r.Caps[i] == None {
			b.dangling(b.requestPlace(request).pointer("caps/"+strconv.Itoa(i)), "cap", b.capNames.list[number], b.sortedCapNames)
		}
	}
	slices.Sort(r.Caps)
	r.Caps = slices.Compact(r.Caps)
}
