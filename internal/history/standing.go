package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"

	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store/packed"
	"github.com/preemptd/preemptd/wire"
)

// maxShares is the most shares, each of one queue in one partition and resource,
// that a cluster puts in the metrics. Each is five series, and a valid snapshot
// can have a million, which would cost every other cluster its scrape.
const maxShares = 20_000

// Standing is the gauges of one decision. Only waits and past usage move with the clock, so
// with neither a round that changes nothing leaves it equal. Replicas of different
// versions read each other's: add fields, and never rename one.
type Standing struct {
	MaxGap      time.Duration
	ObserveOnly bool
	Running     int
	Observed    int
	// Warned and Killed count the open preemptions.
	Warned, Killed int
	// ClaimsWaiting, ClaimsReady and ClaimsGathering count containers.
	ClaimsWaiting, ClaimsReady, ClaimsGathering float64
	// ClaimedBy counts the same containers by selector, and Alternatives those that run as one.
	ClaimedBy    map[string]float64 `json:",omitempty"`
	Alternatives float64            `json:",omitempty"`
	Notices      map[wire.NoticeCode]int
	Queues       []QueueStanding
	// SharesOmitted is set past maxShares. Queues then keep only their starvation, where they have any.
	SharesOmitted bool
}

// QueueStanding is one queue of a Standing.
type QueueStanding struct {
	Name, Parent string
	Leaf         bool
	Unserved     map[wire.Reason]float64 `json:",omitempty"`
	Partitions   []PartitionStanding
	Waiting      *WaitingStanding   `json:",omitempty"`
	Gathering    *GatheringStanding `json:",omitempty"`
}

// WaitingStanding is the containers of a queue that wait for cheaper victims. Its
// other figures are those of the request whose maxWait ends first.
type WaitingStanding struct {
	Containers float64
	wire.Wait
	Left time.Duration
}

// GatheringStanding is the room that is being gathered for a queue, and the longest that any has been.
type GatheringStanding struct {
	Idle    wire.Resources
	Longest time.Duration
}

// PartitionStanding is a queue's part of one partition.
type PartitionStanding struct {
	Partition  string
	Starvation float64
	// Shares leaves out the resources of which every amount is 0.
	Shares []ResourceShare
}

// ResourceShare is a wire.Share in one resource.
type ResourceShare struct {
	Resource                               string
	Guaranteed, Used, Pending, Ideal, Fair int64
	KeptBack, PastUsage                    int64 `json:",omitempty"`
}

// StandingOf takes the gauges of a round.
func StandingOf(c *cluster.Cluster, result *preempt.Result) *Standing {
	decision := &result.Decision
	s := &Standing{
		MaxGap:      time.Duration(decision.Policy.MaxGap),
		ObserveOnly: decision.Policy.ObserveOnly,
		Observed:    len(decision.Observed),
		Notices:     map[wire.NoticeCode]int{},
		ClaimedBy:   map[string]float64{},
	}
	s.Queues, s.SharesOmitted = queueStandings(c, decision)
	for i := range c.Containers {
		if container := &c.Containers[i]; container.State == cluster.Running && !container.Leaving() {
			s.Running++
		}
	}
	for i := range result.Memory.Open {
		if result.Memory.Open[i].KilledAt == cluster.Unset {
			s.Warned++
		} else {
			s.Killed++
		}
	}
	for i := range decision.Claims {
		claim := &decision.Claims[i]
		s.ClaimsReady += float64(claim.Ready)
		if s.ClaimedBy[claim.Selector] += float64(claim.Count); claim.Alternative > 0 {
			s.Alternatives += float64(claim.Count)
		}
		if rest := float64(claim.Count - claim.Ready); claim.Gathering {
			s.ClaimsGathering += rest
		} else {
			s.ClaimsWaiting += rest
		}
	}
	for _, notice := range decision.Notices {
		s.Notices[notice.Code]++
	}
	return s
}

// cancelAll leaves nothing open or held.
func (s *Standing) cancelAll() {
	s.Warned, s.Killed, s.ClaimsWaiting, s.ClaimsReady, s.ClaimsGathering, s.ClaimedBy, s.Alternatives = 0, 0, 0, 0, 0, nil, 0
	for q := range s.Queues {
		s.Queues[q].Gathering = nil
	}
}

func queueStanding(batch *pgx.Batch, name string, standing *Standing) {
	body, _ := json.Marshal(standing) // It holds only text and finite numbers.
	digest := sha256.Sum256(body)
	batch.Queue(`
		INSERT INTO standings (cluster, digest, body)
		SELECT $1::text, $2::bytea, $3::bytea
		WHERE NOT EXISTS (SELECT FROM standings WHERE cluster = $1 AND digest = $2)
		ON CONFLICT (cluster) DO UPDATE SET digest = excluded.digest, body = excluded.body`,
		name, digest[:], packed.Pack(body))
}

func decodeStanding(stored []byte) (*Standing, error) {
	body, err := packed.Unpack(stored)
	if err != nil {
		return nil, err
	}
	standing := &Standing{}
	return standing, json.Unmarshal(body, standing)
}

func queueStandings(c *cluster.Cluster, decision *wire.Decision) (queues []QueueStanding, sharesOmitted bool) {
	queues = make([]QueueStanding, len(c.Queues))
	index := make(map[string]int32, len(c.Queues))
	for q, queue := range c.Queues {
		queues[q] = QueueStanding{Name: queue.Name, Parent: c.QueueName(queue.Parent), Leaf: len(queue.Children) == 0}
		index[queue.Name] = int32(q)
	}
	for i := range decision.Unserved {
		unserved := &decision.Unserved[i]
		queue := &queues[index[unserved.Queue]]
		if queue.Unserved == nil {
			queue.Unserved = map[wire.Reason]float64{}
		}
		queue.Unserved[unserved.Reason] += float64(unserved.Count)
		if unserved.Wait != nil {
			queue.addWait(unserved, decision.Time)
		}
	}
	for i := range decision.Claims {
		if claim := &decision.Claims[i]; !claim.GatheringSince.IsZero() {
			queues[index[claim.Queue]].addGathering(claim, decision.Time)
		}
	}
	owed, shares := owedRoom(c, decision, index), 0
	for i := range decision.Shares {
		share := &decision.Shares[i]
		q := index[share.Queue]
		standing := PartitionStanding{Partition: share.Partition}
		if shares <= maxShares {
			standing.Shares = resourceShares(share, c.Resources)
			shares += max(1, len(standing.Shares))
		}
		if owed[q] {
			standing.Starvation = starvation(share, decision.Policy.Governed)
		}
		queues[q].Partitions = append(queues[q].Partitions, standing)
	}
	if shares <= maxShares {
		return queues, false
	}
	for q := range queues {
		starved := slices.DeleteFunc(queues[q].Partitions, func(p PartitionStanding) bool { return p.Starvation == 0 })
		for p := range starved {
			starved[p].Shares = nil
		}
		queues[q].Partitions = starved
	}
	return queues, true
}

func (q *QueueStanding) addWait(unserved *wire.Unserved, now time.Time) {
	q.Waiting = cmp.Or(q.Waiting, &WaitingStanding{Left: math.MaxInt64})
	q.Waiting.Containers += float64(unserved.Count)
	if left := unserved.Until.Sub(now); left < q.Waiting.Left {
		q.Waiting.Wait, q.Waiting.Left = *unserved.Wait, left
	}
}

func (q *QueueStanding) addGathering(claim *wire.Claim, now time.Time) {
	q.Gathering = cmp.Or(q.Gathering, &GatheringStanding{Idle: wire.Resources{}})
	q.Gathering.Longest = max(q.Gathering.Longest, now.Sub(claim.GatheringSince))
	for name, amount := range claim.Idle {
		q.Gathering.Idle[name] += amount
	}
}

func resourceShares(share *wire.Share, resources []string) []ResourceShare {
	var shares []ResourceShare
	for _, r := range resources {
		amounts := ResourceShare{r, share.Guaranteed[r], share.Used[r], share.Pending[r], share.Ideal[r], share.Fair[r], share.KeptBack[r], share.PastUsage[r]}
		if amounts != (ResourceShare{Resource: r}) {
			shares = append(shares, amounts)
		}
	}
	return shares
}

// owedRoom marks the queues below which some request waits through no fault of
// its own, and not because the policy has it wait. A chain of fifo selectors gives
// no reasons, so there it marks them all.
func owedRoom(c *cluster.Cluster, decision *wire.Decision, index map[string]int32) []bool {
	owed := make([]bool, len(c.Queues))
	mark := func(q int32) {
		for ; q != cluster.None && !owed[q]; q = c.Queues[q].Parent {
			owed[q] = true
		}
	}
	for i := range decision.Claims {
		if claim := &decision.Claims[i]; !claim.Gathering {
			mark(index[claim.Queue])
		}
	}
	for i := range decision.Unserved {
		switch unserved := &decision.Unserved[i]; unserved.Reason {
		case wire.NeverFits, wire.OverMax, wire.OverCap, wire.OverShare, wire.NotPreempting:
		default:
			mark(index[unserved.Queue])
		}
	}
	// What observeOnly withholds leaves no claim behind.
	for i := range decision.Observed {
		if claimant := decision.Observed[i].For; claimant != nil {
			mark(index[claimant.Queue])
		}
	}
	if len(decision.Claims) == 0 && len(decision.Unserved) == 0 {
		for q := range owed {
			owed[q] = true
		}
	}
	return owed
}

// starvation is the part of its guarantee that a queue waits for. The resource
// with least headroom bounds it: a queue that has all its GPUs is not starved of
// the CPUs that would go with more.
func starvation(share *wire.Share, governed []string) float64 {
	headroom, wanted := 1.0, 0.0
	for _, r := range governed {
		if guarantee := float64(share.Guaranteed[r]); guarantee > 0 && share.Pending[r] > 0 {
			headroom = min(headroom, float64(share.Guaranteed[r]-share.Used[r])/guarantee)
			wanted = max(wanted, float64(share.Pending[r])/guarantee)
		}
	}
	return max(0, min(headroom, wanted))
}
