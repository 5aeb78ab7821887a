package operate

import (
	"context"
	"strconv"

	"github.com/preemptd/preemptd/internal/text/phrase"
)

type cancelCommand struct{ policyEditFlags }

func (c *cancelCommand) Run(ctx context.Context) error {
	cluster, err := c.findCluster(ctx)
	if err != nil {
		return err
	}
	cancelled, err := c.service.CancelOpen(ctx, cluster.Cluster, c.Reason)
	switch {
	case err != nil:
		return err
	case c.JSON:
		c.writeJSON(cancelled)
	case c.CSV:
		c.writeCSV([]string{"warnings", "kills", "claims"})
		c.writeCSV([]string{strconv.Itoa(cancelled.Warnings), strconv.Itoa(cancelled.Kills), strconv.Itoa(cancelled.Claims)})
	default:
		c.say("Cancelled %s, %s and %s in %s.", phrase.Count(cancelled.Warnings, "warning"),
			phrase.Count(cancelled.Kills, "kill"), phrase.Count(cancelled.Claims, "claim"), cluster.Cluster)
		if !*orZero(cluster.Overrides.ObserveOnly) {
			c.say("Its next round may warn again. To prevent that, run `preemptd policy set observeOnly=true`.")
		}
	}
	return nil
}
