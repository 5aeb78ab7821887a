package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

// caps are those of a job's first request, in brief.
func (f *fixture) caps(name string) string {
	f.Helper()
	var parts []string
	all := f.build().Snapshot.Caps
	for _, named := range f.app(name).Requests[0].Caps {
		for _, c := range all {
			if c.Name == named && c.Apps != nil {
				parts = append(parts, fmt.Sprint(c.Name, ": ", *c.Apps))
			} else if c.Name == named {
				parts = append(parts, fmt.Sprint(c.Name, ": ", c.Resources))
			}
		}
	}
	return strings.Join(parts, "; ")
}

func TestLimitsApplyInSlurmsOrder(t *testing.T) {
	const tree = `ClusterName=c Account=root UserName= Partition= ParentAccount= GrpTRES=cpu=N(9),gres/gpu=%s
ClusterName=c Account=ads UserName= Partition= ParentAccount=root(1) MaxJobs=1(9)
ClusterName=c Account=ads UserName=bin(2) Partition= ParentAccount= MaxJobs=%s
QOS=own(1) %s Account Limits=No Accounts User Limits= bin(2)={%s} 3={MaxJobsPU=0(0)}
QOS=part(2) %s Account Limits= ads={MaxJobsPA=N(1)} User Limits=No Users
`
	for name, c := range map[string]struct {
		root, maxJobs, own, perUser, part, enforce string
		terms                                      command.Terms
		want                                       string
	}{
		"an ancestor's":       {root: "20(8)", want: "GrpTRES gres/gpu of the account root: map[gpu:12]"},
		"not enforced":        {root: "20(8)", enforce: "associations"},
		"scaled":              {root: "20(8)", terms: command.Terms{LimitFactor: 2}, want: "GrpTRES gres/gpu of the account root times 2: map[gpu:32]"},
		"hidden by a QOS":     {root: "8(8)", own: "GrpTRES=gres/gpu=16(8)", want: "GrpTRES gres/gpu of the QOS own: map[gpu:8]"},
		"jobs of a user":      {maxJobs: "3(1)", want: "MaxJobs of bin in the account ads: 2"},
		"jobs, hidden":        {maxJobs: "1(1)", perUser: "MaxJobsPU=5(1)", want: "MaxJobsPerUser of the QOS own for bin: 4"},
		"the partition's":     {own: "GrpJobs=9(0)", part: "GrpJobs=2(0)", want: "GrpJobs of the QOS part: 2"},
		"over the partition":  {own: "GrpJobs=9(0)", part: "GrpJobs=2(0)", terms: command.Terms{OverPartition: true}, want: "GrpJobs of the QOS own: 9"},
		"another GPU's":       {own: "GrpTRES=gres/gpu:h100=0(0)"},
		"within its own size": {own: "MaxTRESPJ=gres/gpu=4"},
		"too large":           {own: "MaxTRESPJ=gres/gpu=2", want: "MaxTRESPerJob gres/gpu of the QOS own, which has 2 for a job that needs 4,: 0"},
		"a budget":            {own: "GrpTRESMins=gres/gpu=200(60) GrpTRESRunMins=gres/gpu=N(50)", terms: command.Terms{UsageFactor: 1}, want: "GrpTRESMins gres/gpu of the QOS own: 2"},
	} {
		t.Run(name, func(t *testing.T) {
			onBothVersions(t, func(f *fixture) {
				f.view.Accounting = command.ReadAccounting(fmt.Sprintf(tree, c.root, c.maxJobs, c.own, c.perUser, c.part))
				f.view.Settings["AccountingStorageEnforce"] = cmp.Or(c.enforce, "associations,limits,safe")
				f.outside.Terms = map[string]command.Terms{"own": c.terms}
				f.job("half").QOS, f.view.Partitions[1]["QoS"] = "own", "part"
				if got := f.caps("half"); got != c.want {
					f.Errorf("\n got %s\nwant %s", got, c.want)
				}
			})
		})
	}
}

func TestAJobGoesToThePartitionWhoseLimitsAllowIt(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.view.Accounting = command.ReadAccounting("QOS=full(2) GrpJobs=1(1)\n")
		f.view.Settings["AccountingStorageEnforce"], f.view.Partitions[0]["QoS"] = "limits", "full"
		f.job("short").Partitions = "all,half"
		f.expect("short", "1×[cpu:2 gpu:4 memory:200] on [n3 n4]")
	})
}

func TestLicencesAndThrottles(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		expect := func(job, want string) {
			f.Helper()
			if got := f.caps(job); got != want {
				f.Errorf("%s:\n got %s\nwant %s", job, got, want)
			}
		}
		expect("licence", "on the licence tool: 0")
		array := f.apps("array")
		if caps := array[len(array)-1].Requests[0].Caps; len(caps) != 1 || *f.capNamed(caps[0]).Apps != 1 {
			f.Errorf("with two of three tasks running, the caps are %v", caps)
		}
		f.view.Licenses = command.ReadRecords("LicenseName=a Free=2\nLicenseName=b@db Free=7")
		f.job("short").Licenses, f.job("long").Licenses, f.job("half").Licenses = "a:2|b@db", "a|b@db:2", "b@db:3"
		expect("short", "on the licence a: 1")
		expect("long", "on the licence b@db: 2")
		expect("half", "on the licence b@db: 2")
	})
}

func (f *fixture) capNamed(name string) wire.Cap {
	caps := f.build().Snapshot.Caps
	return caps[slices.IndexFunc(caps, func(c wire.Cap) bool { return c.Name == name })]
}

func TestDefaultsForEachGPU(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.view.Settings["JobDefaults"], f.view.Partitions[1]["JobDefaults"] = "DefCpuPerGPU=2,DefMemPerGPU=1000", "DefCpuPerGPU=3"
		f.expect("half", "1×[cpu:12 gpu:4 memory:4000] on [n3 n4]")
		// It states --mem=0.
		f.view.Reservations = nil
		f.expect("range", "1×[cpu:8 gpu:4 memory:16000]")
	})
}
