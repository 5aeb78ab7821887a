package round

import (
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// spellings keeps the quantities that have been written, since thousands of victims share a few.
type spellings struct {
	units []wire.Unit
	known map[spelling]string
}

type spelling struct {
	resource int
	amount   int64
	named    bool
}

// Quantity spells an amount of one resource, such as "4 GPUs" or "0.5 CPU".
func (v *View) Quantity(r int, amount int64) string { return v.spell(spelling{r, amount, true}) }

// Figure is for a resource that has just been named. It leaves the name out where that is a count of whole things.
func (v *View) Figure(r int, amount int64) string { return v.spell(spelling{r, amount, false}) }

func (v *View) spell(key spelling) string {
	text, known := v.spellings.known[key]
	if !known {
		if u := unit.Find(v.units(), v.Resources[key.resource]); key.named || u.Per != 1 {
			text = unit.Quantity(key.amount, u)
		} else {
			text = unit.Number(key.amount, u)
		}
		v.spellings.known[key] = text
	}
	return text
}

// Amounts spells some of a size, such as "1 CPU and 4 GiB".
func (v *View) Amounts(size resource.Vector, only resource.Set) string {
	if first := only.First(); only != 0 && only == resource.Set(0).With(first) {
		return v.Quantity(first, size[first])
	}
	return unit.Amounts(v.Named(size, only), v.units())
}

func (v *View) units() []wire.Unit {
	if v.spellings.known == nil {
		v.spellings = spellings{unit.Of(v.Resources, v.Units), map[spelling]string{}}
	}
	return v.spellings.units
}
