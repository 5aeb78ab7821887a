package command

import (
	"context"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Accounting is the controller's own copy of the associations and QOS, with what
// it has counted against their limits. It is empty where there is no slurmdbd.
type Accounting struct {
	Associations map[Association]Fields
	QOS          map[string]*QOS
}

// Association is an account's own if it has no user.
type Association struct{ Account, User, Partition string }

// QOS has its limits for all jobs together and for each job, and those for each account and each user's id.
type QOS struct {
	Fields
	ByAccount, ByUser map[string]Fields
}

// HasAccounting reports whether settings name a slurmdbd.
func (f Fields) HasAccounting() bool {
	return strings.HasSuffix(f["AccountingStorageType"], "slurmdbd")
}

// AskAccounting asks the controller, so it works while slurmdbd is down.
func AskAccounting(ctx context.Context, settings Fields) (*Accounting, error) {
	if !settings.HasAccounting() {
		return ReadAccounting(""), nil
	}
	text, err := output(ctx, "scontrol", "--oneliner", "show", "assoc_mgr", "flags=assoc,qos")
	return ReadAccounting(text), err
}

// usedLimits matches "ads={…}", "1000={…}" and, in later versions, "ann(1000)={…}".
var usedLimits = regexp.MustCompile(` (?:[^ (]*\((\d+)\)|([^ ]+))=\{([^}]*)\}`)

// ReadAccounting reads the output of "scontrol --oneliner show assoc_mgr".
func ReadAccounting(text string) *Accounting {
	a := &Accounting{Associations: map[Association]Fields{}, QOS: map[string]*QOS{}}
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "ClusterName="):
			fields := readRecord(line)
			a.Associations[Association{fields["Account"], withoutID(fields["UserName"]), fields["Partition"]}] = fields
		case strings.HasPrefix(line, "QOS="):
			own, rest, _ := strings.Cut(line, "Account Limits=")
			accounts, users, _ := strings.Cut(rest, "User Limits=")
			q := &QOS{readRecord(own), readUsedLimits(accounts), readUsedLimits(users)}
			a.QOS[withoutID(q.Fields["QOS"])] = q
		}
	}
	return a
}

func readUsedLimits(text string) map[string]Fields {
	found := map[string]Fields{}
	for _, match := range usedLimits.FindAllStringSubmatch(text, -1) {
		found[match[1]+match[2]] = readRecord(match[3])
	}
	return found
}

func withoutID(name string) string {
	name, _, _ = strings.Cut(name, "(")
	return name
}

// Lineage yields an account and then its ancestors.
func (a *Accounting) Lineage(account string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for range len(a.Associations) + 1 {
			if account == "" || !yield(account) {
				return
			}
			account = a.Parent(account)
		}
	}
}

// Parent is "" for the root, and for an account that is not known.
func (a *Accounting) Parent(account string) string {
	return withoutID(a.Associations[Association{Account: account}]["ParentAccount"])
}

// Limit is one that is set, on a trackable resource such as "gres/gpu", or on jobs if that is "".
type Limit struct {
	Resource  string
	Max, Used int64
}

// Limits yields those of a field such as "4(1)" or "cpu=N(2),gres/gpu=8(4)", in which N is none.
func (f Fields) Limits(name string) iter.Seq[Limit] {
	return func(yield func(Limit) bool) {
		for entry := range strings.SplitSeq(f[name], ",") {
			resource, amounts, named := strings.Cut(entry, "=")
			if !named {
				resource, amounts = "", entry
			}
			most, used, _ := strings.Cut(strings.TrimSuffix(amounts, ")"), "(")
			if parsed, err := strconv.ParseInt(most, 10, 64); err == nil && !yield(Limit{resource, parsed, int64(number(used))}) {
				return
			}
		}
	}
}

// Used is how much of a resource such a field counts, whether it is limited or not.
func (f Fields) Used(name, resource string) int64 {
	_, rest, _ := strings.Cut(","+f[name], ","+resource+"=")
	_, rest, _ = strings.Cut(rest, "(")
	used, _, _ := strings.Cut(rest, ")")
	return int64(number(used))
}

// Terms are how a QOS bears on other limits. Only slurmdbd shows them.
type Terms struct {
	// OverPartition puts its limits before those of a partition's QOS.
	OverPartition bool
	// LimitFactor scales the associations' limits on resources, unless it is 0. UsageFactor scales the minutes that a job counts.
	LimitFactor, UsageFactor float64
}

// AskTerms gives them by QOS.
func AskTerms(ctx context.Context) (map[string]Terms, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	text, err := output(ctx, "sacctmgr", "--noheader", "--parsable2", "show", "qos", "format=Name,Flags,LimitFactor,UsageFactor")
	terms := map[string]Terms{}
	for line := range strings.Lines(text) {
		if cells := strings.Split(strings.TrimSpace(line), "|"); len(cells) == 4 {
			limitFactor, _ := strconv.ParseFloat(cells[2], 64)
			usageFactor, _ := strconv.ParseFloat(cells[3], 64)
			terms[cells[0]] = Terms{strings.Contains(cells[1], "OverPartQOS"), limitFactor, usageFactor}
		}
	}
	return terms, err
}
