package translate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/slurm/command"
)

// limit is what is left of one of Slurm's limits.
type limit struct {
	name string
	// resource is Slurm's name for it, such as "gres/gpu", or "" for jobs.
	resource string
	left     int64
	rule
	// usageFactor scales a job's minutes.
	usageFactor float64
}

// rule is how a job counts against a limit.
type rule struct {
	// alone is for a limit on each job, which other jobs do not use up.
	alone, perNode, perMinute bool
}

// rules are by the field of "scontrol show assoc_mgr", with the names that sacctmgr has for them.
var rules = []struct {
	field, name string
	rule
}{
	{"GrpJobs", "GrpJobs", rule{}},
	{"GrpTRES", "GrpTRES", rule{}},
	{"GrpTRESMins", "GrpTRESMins", rule{perMinute: true}},
	{"GrpTRESRunMins", "GrpTRESRunMins", rule{perMinute: true}},
	{"MaxJobsPA", "MaxJobsPerAccount", rule{}},
	{"MaxJobsPU", "MaxJobsPerUser", rule{}},
	{"MaxJobs", "MaxJobs", rule{}},
	{"MaxTRESPA", "MaxTRESPerAccount", rule{}},
	{"MaxTRESPU", "MaxTRESPerUser", rule{}},
	{"MaxTRESPJ", "MaxTRESPerJob", rule{alone: true}},
	{"MaxTRESPN", "MaxTRESPerNode", rule{alone: true, perNode: true}},
	{"MaxTRESMinsPJ", "MaxTRESMinsPerJob", rule{alone: true, perMinute: true}},
}

// charge is all that decides which limits of the accounting apply to a job.
type charge struct {
	association       command.Association
	uid               int64
	qos, partitionQOS string
}

func (b *builder) chargeOf(job *command.Job, partition string) charge {
	c := charge{command.Association{Account: strings.ToLower(job.Account), User: job.User, Partition: partition}, job.UID, job.QOS, b.partitions[partition]["QoS"]}
	if b.view.Accounting.Associations[c.association] == nil {
		c.association.Partition = ""
	}
	return c
}

// limitsOf follows Slurm's order: the partition's QOS, the job's, and then its
// association. The first to set a limit hides that limit in those after it.
func (b *builder) limitsOf(c charge) []limit {
	enforced := b.view.Settings.List("AccountingStorageEnforce")
	if found, known := b.limits[c]; known || !enforced.Has("limits") {
		return found
	}
	terms, known := b.outside.Terms[c.qos]
	if !known {
		terms.UsageFactor = 1
	}
	var found []limit
	hidden := map[[2]string]bool{}
	add := func(fields command.Fields, owner string, factor float64, hides bool) {
		for _, r := range rules {
			for set := range fields.Limits(r.field) {
				if hidden[[2]string{r.field, set.Resource}] {
					continue
				}
				l := limit{strings.TrimSpace(r.name+" "+set.Resource) + " of " + owner, set.Resource, set.Max - set.Used, r.rule, terms.UsageFactor}
				if factor > 0 && set.Resource != "" && !r.perMinute {
					l.name, l.left = fmt.Sprint(l.name, " times ", factor), int64(float64(set.Max)*factor)-set.Used
				}
				if r.field == "GrpTRESMins" && enforced.Has("safe") {
					l.left -= fields.Used("GrpTRESRunMins", set.Resource)
				}
				// Without "safe", a job may start while any of the budget is left.
				if r.field != "GrpTRESMins" || enforced.Has("safe") || l.left <= 0 {
					found = append(found, l)
				}
				if hides {
					hidden[[2]string{r.field, set.Resource}] = true
				}
			}
		}
	}

	accounting, account := b.view.Accounting, c.association.Account
	order := []string{c.partitionQOS, c.qos}
	if terms.OverPartition {
		order = []string{c.qos, c.partitionQOS}
	}
	for _, name := range order {
		if qos := accounting.QOS[name]; qos != nil {
			add(qos.Fields, "the QOS "+name, 0, true)
			add(qos.ByAccount[account], fmt.Sprintf("the QOS %s for %s", name, account), 0, true)
			add(qos.ByUser[strconv.FormatInt(c.uid, 10)], fmt.Sprintf("the QOS %s for %s", name, c.association.User), 0, true)
		}
	}
	hidden[[2]string{"MaxJobs"}] = hidden[[2]string{"MaxJobsPA"}] || hidden[[2]string{"MaxJobsPU"}]
	factor := cmp.Or(b.outside.Terms[order[0]].LimitFactor, b.outside.Terms[order[1]].LimitFactor)
	user := strings.TrimSpace(fmt.Sprintf("%s in the account %s %s", c.association.User, account, c.association.Partition))
	add(accounting.Associations[c.association], user, factor, false)
	for ancestor := range accounting.Lineage(account) {
		// A user's association has inherited the other limits.
		group := command.Fields{}
		for field, value := range accounting.Associations[command.Association{Account: ancestor}] {
			if strings.HasPrefix(field, "Grp") {
				group[field] = value
			}
		}
		add(group, "the account "+ancestor, factor, false)
	}
	b.limits[c] = found
	return found
}

// licenseLimits are those of the licences that a job needs. Of "a|b" it takes the first that earlier jobs have left.
func (b *builder) licenseLimits(job *command.Job, d *demand) (found []limit) {
	if job.Licenses == "" {
		return nil
	}
	choices := strings.Split(strings.ReplaceAll(job.Licenses, ";", ","), "|")
	chosen := choices[0]
choosing:
	for _, free := range []map[string]int64{b.unassigned, b.licenses} {
		for _, choice := range choices {
			for license := range command.Resources(choice) {
				if free[license.Name] >= license.Count {
					chosen = choice
					break choosing
				}
			}
		}
	}
	for license := range command.Resources(chosen) {
		b.unassigned[license.Name] -= license.Count
		d.totals["license/"+license.Name] += license.Count
		found = append(found, limit{name: "on the licence " + license.Name, resource: "license/" + license.Name, left: b.licenses[license.Name]})
	}
	return found
}

// need is how much of a limit a job would use.
func (l limit) need(job *command.Job, d *demand) int64 {
	need := d.totals[l.resource]
	if l.perNode {
		need = divideUp(need, max(1, d.nodes))
	}
	if l.perMinute {
		need = int64(float64(times(need, max(1, int64(job.Limit)))) * l.usageFactor)
	}
	return need
}
