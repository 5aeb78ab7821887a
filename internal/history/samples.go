package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/preemptd/preemptd/internal/store/packed"
)

const (
	// UsageSlot is the finest step in which queues are kept over time.
	UsageSlot    = 5 * time.Minute
	slotsPerHour = int(time.Hour / UsageSlot)
	// samplesPerFold trades the rewriting of queue_hours against the samples that each reader must decode.
	samplesPerFold = 60
	// rowsPerFold bounds the memory of a fold.
	rowsPerFold = 2 * maxShares
	// longestHold bounds the time that one sample stands for, whatever its maxGap.
	longestHold = 24 * time.Hour
)

// shareKey names one series. That of the resource "" has, as its first sum, the seconds that decisions covered.
type shareKey struct{ queue, partition, resource string }

// omitted is the series of the time in which there were too many shares to record.
var omitted shareKey

// levelSums are the four sums of queue_hours: used, guaranteed, pending and below.
type levelSums [4]float64

func (l *levelSums) add(more levelSums) {
	for i := range l {
		l[i] += more[i]
	}
}

// sample is one round's standing, which holds until the next round or until it expires.
type sample struct {
	ID   int64
	Time time.Time
	Body []byte
}

// readSamples returns a cluster's oldest, or all for a nil limit.
func readSamples(ctx context.Context, tx pgx.Tx, cluster string, limit *int) ([]sample, error) {
	rows, _ := tx.Query(ctx, `SELECT decision_id, time, body FROM queue_samples WHERE cluster = $1 ORDER BY decision_id LIMIT $2`, cluster, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[sample])
}

// shares is the part of a Standing that reports need, which is several times quicker to read.
type shares struct {
	MaxGap        int64
	SharesOmitted bool
	Queues        []struct {
		Name       string
		Partitions []PartitionStanding
	}
}

func decodeShares(stored []byte) (s shares, err error) {
	body, err := packed.Unpack(stored)
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(body, &s)
}

// spread passes to add what the sample comes to in each slot before next.
func (s sample) spread(next time.Time, add func(key shareKey, slot time.Time, sums levelSums)) error {
	standing, err := decodeShares(s.Body)
	if err != nil {
		return err
	}
	end := s.Time.Add(min(next.Sub(s.Time), time.Duration(standing.MaxGap), longestHold))
	for slot := s.Time.UTC().Truncate(UsageSlot); slot.Before(end) && s.Time.Before(end); slot = slot.Add(UsageSlot) {
		seconds := (min(end.Sub(slot), UsageSlot) - max(s.Time.Sub(slot), 0)).Seconds()
		if standing.SharesOmitted {
			add(omitted, slot, levelSums{seconds})
			continue
		}
		for _, queue := range standing.Queues {
			for _, p := range queue.Partitions {
				add(shareKey{queue.Name, p.Partition, ""}, slot, levelSums{seconds})
				for _, share := range p.Shares {
					sums := levelSums{seconds * float64(share.Used), seconds * float64(share.Guaranteed), seconds * float64(share.Pending)}
					if p.Starvation > 0 && share.Guaranteed > 0 {
						sums[3] = seconds
					}
					add(shareKey{queue.Name, p.Partition, share.Resource}, slot, sums)
				}
			}
		}
	}
	return nil
}

// foldSamples moves a cluster's oldest samples into queue_hours, once there are enough or they are old. The last stays.
func foldSamples(ctx context.Context, tx pgx.Tx, cluster string) (more bool, err error) {
	err = tx.QueryRow(ctx, `
		SELECT count(*) > $2 OR count(*) > 1 AND min(recorded_at) < now() - interval '1 hour'
		FROM (SELECT recorded_at FROM queue_samples WHERE cluster = $1 ORDER BY decision_id LIMIT $2 + 1) oldest`, cluster, samplesPerFold).Scan(&more)
	if err != nil || !more {
		return false, err
	}
	samples, err := readSamples(ctx, tx, cluster, new(2*samplesPerFold))
	if err != nil {
		return false, err
	}
	moves, err := readMoves(ctx, tx, cluster)
	if err != nil {
		return false, err
	}
	type row struct {
		shareKey
		hour time.Time
	}
	hours := map[row]*[slotsPerHour]levelSums{}
	for ; len(samples) > 1 && len(hours) < rowsPerFold; samples = samples[1:] {
		lastMove := moves.start(moves.era(samples[0].Time))
		err := samples[0].spread(samples[1].Time, func(key shareKey, slot time.Time, sums levelSums) {
			at := row{key, later(slot.Truncate(time.Hour), lastMove)}
			if hours[at] == nil {
				hours[at] = new([slotsPerHour]levelSums)
			}
			hours[at][slot.Sub(slot.Truncate(time.Hour))/UsageSlot].add(sums)
		})
		if err != nil {
			return false, err
		}
	}
	rows := slices.Collect(maps.Keys(hours))
	totals, slots := make([]levelSums, len(rows)), make([]float64, 0, len(rows)*slotsPerHour*len(levelSums{}))
	for i, at := range rows {
		for _, sums := range hours[at] {
			totals[i].add(sums)
			slots = append(slots, sums[:]...)
		}
	}
	total := func(i int) []float64 { return column(totals, func(l levelSums) float64 { return l[i] }) }
	_, err = tx.Exec(ctx, `
		WITH folded AS (DELETE FROM queue_samples WHERE cluster = $1 AND decision_id < $2)
		INSERT INTO queue_hours AS h (cluster, queue, partition, resource, hour, used, guaranteed, pending, below, slots)
		SELECT $1, queue, partition, resource, hour, used, guaranteed, pending, below, ($3::float8[])[(n - 1) * $4 + 1 : n * $4]
		FROM unnest($5::text[], $6::text[], $7::text[], $8::timestamptz[], $9::float8[], $10::float8[], $11::float8[], $12::float8[])
			WITH ORDINALITY AS t (queue, partition, resource, hour, used, guaranteed, pending, below, n)
		ON CONFLICT (cluster, queue, hour, partition, resource) DO UPDATE SET
			used = h.used + excluded.used, guaranteed = h.guaranteed + excluded.guaranteed,
			pending = h.pending + excluded.pending, below = h.below + excluded.below,
			slots = ARRAY(SELECT a + b FROM unnest(h.slots, excluded.slots) WITH ORDINALITY AS pair (a, b, n) ORDER BY n)`,
		cluster, samples[0].ID, slots, slotsPerHour*len(levelSums{}),
		column(rows, func(r row) string { return r.queue }), column(rows, func(r row) string { return r.partition }),
		column(rows, func(r row) string { return r.resource }), column(rows, func(r row) time.Time { return r.hour }),
		total(0), total(1), total(2), total(3))
	return true, err
}
