package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/slurm/command"
)

// AccountOf gives the entry of an account, or else of its nearest ancestor that has one.
func (c *Config) AccountOf(name string, tree *command.Accounting) (Account, bool) {
	for name := range tree.Lineage(strings.ToLower(name)) {
		if account, listed := c.Accounts[name]; listed {
			return account, true
		}
	}
	return Account{}, false
}

// Compare names Slurm's accounts that have users and fall to the default queue, and the listed ones that Slurm lacks.
func (c *Config) Compare(tree *command.Accounting) (unlisted, unknown []string) {
	for association := range tree.Associations {
		if _, listed := c.AccountOf(association.Account, tree); !listed && association.User != "" && association.User != "root" {
			unlisted = append(unlisted, association.Account)
		}
	}
	slices.Sort(unlisted)
	unknown = slices.DeleteFunc(slices.Sorted(maps.Keys(c.Accounts)), func(name string) bool {
		return tree.Associations[command.Association{Account: name}] != nil
	})
	return slices.Compact(unlisted), unknown
}

// sharesOfParent is what Slurm shows for Fairshare=parent.
const sharesOfParent = math.MaxInt32

// Draft writes a first configuration: a queue for each account, which divides an amount of one resource as Slurm's shares do.
func Draft(tree *command.Accounting, resource string, amount int64) string {
	d := &draft{resource: resource, children: map[string][]string{}, shares: map[string]int64{}, userShares: map[string]int64{}}
	sharesOf := func(association command.Association) int64 {
		raw, _, _ := strings.Cut(tree.Associations[association]["SharesRaw/Norm/Level/Factor"], "/")
		shares, _ := strconv.ParseInt(raw, 10, 64)
		return shares
	}
	// An account that uses its parent's shares also uses its queue.
	holder := func(account string) string {
		for name := range tree.Lineage(account) {
			if account = name; sharesOf(command.Association{Account: name}) != sharesOfParent {
				break
			}
		}
		return account
	}
	for association := range tree.Associations {
		switch name, shares := association.Account, sharesOf(association); {
		case association.User != "" && shares == sharesOfParent:
			d.userShares[holder(name)]++
		case association.User != "":
			d.userShares[holder(name)] += shares
		case name != "root" && shares != sharesOfParent:
			parent := holder(tree.Parent(name))
			d.shares[name], d.children[parent] = shares, append(d.children[parent], name)
		}
	}
	delete(d.userShares, "root")
	d.divide("root", "", amount)
	return fmt.Sprintf("# From Slurm's accounts and shares, for %d %s.\nqueues:\n%s  - {name: %q}\naccounts:\n%sdefaultQueue: %[4]q\n",
		amount, resource, &d.queues, d.unused("guests"), &d.accounts)
}

type draft struct {
	resource           string
	children           map[string][]string
	shares, userShares map[string]int64
	queues, accounts   strings.Builder
}

func (d *draft) unused(name string) string {
	if _, taken := d.shares[name]; taken {
		return d.unused(name + "_")
	}
	return name
}

// divide gives an account's amount to its sub-accounts, and to a leaf for its own users.
func (d *draft) divide(account, queue string, amount int64) {
	total := d.userShares[account]
	for _, child := range d.children[account] {
		total += d.shares[child]
	}
	// Rounding the running sum loses nothing, and gives each within one of its share.
	var summed, given int64
	add := func(name string, shares int64) int64 {
		summed += shares
		part := int64(math.Round(float64(amount)*float64(summed)/float64(max(1, total)))) - given
		given += part
		parent := ""
		if queue != "" {
			parent = fmt.Sprintf(" parent: %q,", queue)
		}
		fmt.Fprintf(&d.queues, "  - {name: %q,%s guaranteed: {%s: %d}}\n", name, parent, d.resource, part)
		return part
	}
	for _, child := range slices.Sorted(slices.Values(d.children[account])) {
		d.divide(child, child, add(child, d.shares[child]))
	}
	if queue == "" {
		return
	}
	if len(d.children[account]) > 0 {
		own := d.unused(account + "-own")
		add(own, d.userShares[account])
		queue = own
	}
	fmt.Fprintf(&d.accounts, "  %q: {queue: %q}\n", account, queue)
}
