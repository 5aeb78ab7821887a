package cluster

import (
	"strings"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

var scaleNames = []string{string(wire.ScaleWhole), string(wire.ScaleMilli), string(wire.ScaleBytes), string(wire.ScaleMiB)}

// AddUnit states what one resource is counted in.
func (d *Draft) AddUnit(name string, scale wire.Scale) {
	at := object("/units")
	if d.full(&at, len(d.units), resource.MaxKinds, "units") {
		return
	}
	if d.units == nil {
		d.units = wire.Scales{}
	}
	d.key("/units", name)
	if at = object("/units" + Token(name)); len(name) <= MaxText {
		d.units[strings.Clone(name)] = wire.Scale(scaleNames[d.oneOf(&at, "", string(scale), scaleNames)])
	}
}
