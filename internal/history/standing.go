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

// A share is of one queue in one partition and resource, and a valid snapshot can have a million. Each is
// a row of history for every hour, and five series of metrics, which would cost every other cluster its scrape.
const maxShares, maxScrapedShares = 100_000, 20_000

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
	// SharesOmitted is set past the limit. Queues then keep only their starvation, where they have any.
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
	Partition string
	// Starvation is the part of its guarantee that it waits for. It is over 0 while the queue is below its guarantee.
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
	s.Queues = queueStandings(c, decision)
	s.limitShares(maxShares)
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

func queueStandings(c *cluster.Cluster, decision *wire.Decision) []QueueStanding {
	queues := make([]QueueStanding, len(c.Queues))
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
	starvation, shares := starvations(c, decision, index), 0
	for i := range decision.Shares {
		share := &decision.Shares[i]
		standing := PartitionStanding{Partition: share.Partition, Starvation: starvation[share]}
		if shares <= maxShares {
			standing.Shares = resourceShares(share, c.Resources)
			shares += max(1, len(standing.Shares))
		}
		queue := &queues[index[share.Queue]]
		queue.Partitions = append(queue.Partitions, standing)
	}
	return queues
}

// limitShares omits them all if there are more than most.
func (s *Standing) limitShares(most int) {
	for _, q := range s.Queues {
		for _, p := range q.Partitions {
			most -= max(1, len(p.Shares))
		}
	}
	if most >= 0 {
		return
	}
	s.SharesOmitted = true
	for q := range s.Queues {
		starved := slices.DeleteFunc(s.Queues[q].Partitions, func(p PartitionStanding) bool { return p.Starvation == 0 })
		for p := range starved {
			starved[p].Shares = nil
		}
		s.Queues[q].Partitions = starved
	}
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
