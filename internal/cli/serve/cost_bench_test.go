package serve_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/api"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// BenchmarkDisk measures the growth of the whole database under a 5,000-node cluster with a round every
// three seconds. About 6,400 warnings stay open, and containers come and go, so every round has new events.
// The rounds that are measured are as many as a chain has, after some that let the files reach their working size.
func BenchmarkDisk(b *testing.B) {
	const rounds, roundsAMinute = 64, 20
	for _, lifetime := range []time.Duration{time.Hour, 10 * time.Minute} {
		b.Run(fmt.Sprint("containers-last=", wire.Duration(lifetime)), func(b *testing.B) {
			programs, snapshot := sideBySide(b), synth.Batch(5_000, 1)
			snapshot.Policy = wire.PolicyPatch{Grace: new(wire.Duration(time.Hour))}
			played := 0
			play := func(rounds int) {
				for range rounds {
					synth.Churn(snapshot, time.Minute/roundsAMinute, lifetime)
					body := st.JSON(b, snapshot)
					var both sync.WaitGroup
					for _, s := range programs {
						both.Go(func() { s.decide(body) })
					}
					both.Wait()
					// Autovacuum would come this often, if the rounds took their time.
					if played++; played%roundsAMinute == 0 {
						for _, s := range programs {
							st.Exec(b, s.DatabaseURL, `VACUUM (TRUNCATE false)`)
						}
					}
				}
			}
			sizes := func(sign float64, sums map[string]float64) {
				for prefix, s := range programs {
					for name, tables := range map[string]string{"all": ".", "inputs": "^input|^memories", "replies": "^answer"} {
						sums[prefix+name+"-GB/day"] += sign * st.Query[float64](b, s.DatabaseURL, `
							SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname ~ $1`, tables)
					}
				}
			}
			play(roundsAMinute)
			growth := map[string]float64{}
			sizes(-1, growth)
			for b.Loop() {
				play(rounds)
			}
			sizes(1, growth)
			for name, bytes := range growth {
				b.ReportMetric(bytes/1e9/float64(b.N*rounds)*roundsAMinute*60*24, name)
			}
			b.ReportMetric(st.Query[float64](b, programs[""].DatabaseURL,
				`SELECT (pg_total_relation_size('preemptions') + pg_total_relation_size('claims')) / count(*) FROM preemptions`), "B/preemption")
		})
	}
}

// BenchmarkStarvation times a small cluster's rounds for three seconds, beside a caller that
// keeps many requests open. A round that is refused counts with the time of its refusal.
func BenchmarkStarvation(b *testing.B) {
	large := st.JSON(b, synth.Batch(5_000, 1))
	for _, c := range []struct {
		name, path    string
		count, length int
		sent          []byte
		// reads is set for a caller that takes its replies, and asks again.
		reads bool
	}{
		{"dry-runs", "/decide?dryRun=true", 48, len(large), large, true},
		{"stalled-downloads", "/decide?dryRun=true", 48, len(large), large, false},
		{"stalled-largest-uploads", "/decide", 8, api.DefaultBodyBytes / 2, []byte("{"), false},
		{"stalled-small-uploads", "/decide", 512, 1 << 20, bytes.Repeat([]byte(" "), 1<<20-1), false},
	} {
		b.Run(c.name, func(b *testing.B) {
			for prefix, s := range sideBySide(b) {
				s.decide(st.JSON(b, st.Contended("small", 0)))
				ctx, stop := context.WithCancel(b.Context())
				var callers sync.WaitGroup
				for range c.count {
					callers.Go(func() {
						for again := true; again && ctx.Err() == nil; again = c.reads {
							if c.reads {
								s.send(http.MethodPost, c.path, c.sent)
							} else if conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")); err == nil {
								context.AfterFunc(ctx, func() { _ = conn.Close() })
								_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", c.path, c.length)
								_, _ = conn.Write(c.sent)
							}
						}
					})
				}
				var times []time.Duration
				refused := 0.0
				for began := time.Now(); time.Since(began) < 3*time.Second; time.Sleep(100 * time.Millisecond) {
					asked := time.Now()
					if status, _ := s.send(http.MethodPost, "/decide", st.JSON(b, st.Contended("small", len(times)))); status != http.StatusOK {
						refused++
					}
					times = append(times, time.Since(asked))
				}
				stop()
				callers.Wait()
				_ = s.command.Process.Kill()
				b.ReportMetric(milliseconds(times, 1), prefix+"slowest-ms")
				b.ReportMetric(refused, prefix+"refused")
			}
		})
	}
}
