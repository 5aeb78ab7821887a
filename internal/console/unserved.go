package console

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

type unservedView struct {
	Head     decisionHead
	Unserved list[wire.Unserved]
	Caps     list[wire.Cap]
}

func (c *console) unservedPage(v *visit) (*page, error) {
	head, err := readDecision(v, "unserved")
	if err != nil {
		return nil, err
	}
	view := unservedView{Head: head, Unserved: pageOf(v, "page", head.Unserved)}
	if slices.ContainsFunc(head.Unserved, func(u wire.Unserved) bool { return u.Reason == wire.OverCap }) {
		_, err = c.withSnapshot(v, head.ID, func(snapshot *cluster.Cluster) { view.Caps = pageOf(v, "caps", capsOf(snapshot)) })
	}
	return head.page("unserved", view), err
}

// capsOf leaves out what a cap does not limit.
func capsOf(c *cluster.Cluster) []wire.Cap {
	caps := make([]wire.Cap, len(c.Caps))
	for i, stated := range c.Caps {
		caps[i] = wire.Cap{Name: stated.Name, Resources: wire.Resources{}}
		for r, amount := range stated.Resources {
			if amount != resource.Unlimited {
				caps[i].Resources[c.Resources[r]] = amount
			}
		}
		if stated.Apps != resource.Unlimited {
			caps[i].Apps = &stated.Apps
		}
	}
	return caps
}
