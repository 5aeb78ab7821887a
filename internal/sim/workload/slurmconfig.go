package workload

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/slurm/config"
)

// AddSlurmConfig adds the queues of the Slurm bridge's file, whose accounts then give each job its queue.
func (o *Options) AddSlurmConfig(file io.Reader) error {
	text, err := ReadText(file)
	if err != nil {
		return err
	}
	if o.slurm, err = config.Parse("--slurm-config", text); err != nil {
		return err
	}
	if len(o.slurm.Pools) > 0 {
		return errors.New("it has pools, and the simulator has only one; give a copy with the quotas of one pool as the queues' own")
	}
	o.Queues = append(o.Queues, o.slurm.Queues...)
	return nil
}

// queueOfAccount is the bridge's choice, as far as an export shows: it has no groups, and no tree of accounts.
func (s *sacctReader) queueOfAccount(name, user string) string {
	account, listed := s.slurm.Accounts[strings.ToLower(name)]
	if !listed {
		s.unlisted[name] = true
	} else if user == "" || len(account.Groups) > 0 || account.Admits(user) {
		return account.Queue
	}
	return s.slurm.DefaultQueue
}

func (s *sacctReader) noteUnlisted() {
	const mostNamed = 20
	names := slices.Sorted(maps.Keys(s.unlisted))
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "and more")
	}
	if len(names) > 0 {
		s.note("These accounts are not listed, and went to %s; an export does not show which are sub-accounts: %s.",
			s.slurm.DefaultQueue, strings.Join(names, ", "))
	}
}
