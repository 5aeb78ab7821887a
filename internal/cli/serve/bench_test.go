package serve_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/store/packed"
	"github.com/preemptd/preemptd/internal/store/postgres"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// bench is the real program on a durable Postgres of its own.
type bench struct {
	*process
	b      *testing.B
	client *http.Client
}

func startBench(b *testing.B) *bench { return startProgram(b, st.Binary(b)) }

// sideBySide has this program, and another build if PREEMPTD_BASELINE
// names one, each under the prefix of its figures.
func sideBySide(b *testing.B) map[string]*bench {
	programs := map[string]*bench{"": startBench(b)}
	if baseline := os.Getenv("PREEMPTD_BASELINE"); baseline != "" {
		programs["baseline-"] = startProgram(b, baseline)
	}
	return programs
}

func startProgram(b *testing.B, program string) *bench {
	database, err := postgres.Start(b.Context(), postgres.Options{Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(database.Stop)
	p := startProcess(b, exec.Command(program, "serve", "--database-url", database.URL, "--round-timeout", "2m"))
	p.DatabaseURL = database.URL
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256, ExpectContinueTimeout: time.Minute}}
	b.Cleanup(client.CloseIdleConnections)
	return &bench{p, b, client}
}

// send drops the reply's body. The status is 0 if the connection was cut.
func (s *bench) send(method, path string, body []byte, headers ...string) (int, http.Header) {
	request, _ := http.NewRequest(method, s.URL+path, bytes.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header
}

func (s *bench) decide(body []byte, headers ...string) http.Header {
	status, header := s.send(http.MethodPost, "/decide", body, headers...)
	if status != http.StatusOK {
		s.b.Errorf("status %d\n%s", status, s.log())
	}
	return header
}

// reportPeak gives the service's peak resident memory, where Linux tells it.
func (s *bench) reportPeak() {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.command.Process.Pid))
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
		s.b.ReportMetric(kilobytes/1024, "peak-MB")
	}
}

func milliseconds(times []time.Duration, quantile float64) float64 {
	slices.Sort(times)
	return times[int(quantile*float64(len(times)-1))].Seconds() * 1000
}

var stageTime = regexp.MustCompile(`(\w+);dur=([\d.]+)`)

// BenchmarkRoundTrip times whole requests. In "first" every warning is new, and in "repeat" none is.
func BenchmarkRoundTrip(b *testing.B) {
	for _, nodes := range []int{500, 5_000, 50_000} {
		for _, kind := range []string{"repeat", "first"} {
			b.Run(fmt.Sprintf("nodes=%d/%s", nodes, kind), func(b *testing.B) {
				programs, snapshot := sideBySide(b), synth.Batch(nodes, 1)
				snapshot.Cluster, snapshot.Policy.Grace = "first", new(wire.Duration(time.Hour))
				for _, s := range programs {
					s.decide(st.JSON(b, snapshot))
				}
				times := map[string][]time.Duration{}
				for round := 0; b.Loop(); round++ {
					if snapshot.Time = snapshot.Time.Add(time.Second); kind == "first" {
						snapshot.Cluster = fmt.Sprint("cluster-", round)
					}
					body := st.JSON(b, snapshot)
					for prefix, s := range programs {
						began := time.Now()
						header := s.decide(body)
						times[prefix+"median"] = append(times[prefix+"median"], time.Since(began))
						for _, match := range stageTime.FindAllStringSubmatch(header.Get("Server-Timing"), -1) {
							took, _ := time.ParseDuration(match[2] + "ms")
							times[prefix+match[1]] = append(times[prefix+match[1]], took)
						}
					}
				}
				for prefix := range programs {
					b.ReportMetric(milliseconds(times[prefix+"median"], 0), prefix+"best-ms")
				}
				for name, times := range times {
					b.ReportMetric(milliseconds(times, 0.5), name+"-ms")
				}
				b.ReportMetric(0, "ns/op")
				programs[""].reportPeak()
			})
		}
	}
}

// BenchmarkManyClusters times one round each of many 20-node clusters, all sent at once.
func BenchmarkManyClusters(b *testing.B) {
	for _, clusters := range []int{20, 200} {
		b.Run(fmt.Sprintf("clusters=%d", clusters), func(b *testing.B) {
			s := startBench(b)
			var bodies [][]byte
			for seed := range clusters {
				bodies = append(bodies, st.JSON(b, synth.Batch(20, uint64(seed))))
			}
			all := func() {
				var rounds sync.WaitGroup
				for _, body := range bodies {
					rounds.Go(func() { s.decide(body) })
				}
				rounds.Wait()
			}
			all()
			for b.Loop() {
				all()
			}
			b.ReportMetric(float64(b.N*clusters)/b.Elapsed().Seconds(), "rounds/s")
			s.reportPeak()
		})
	}
}

// BenchmarkHeartbeat asks with tokens for nine seconds, while a 5,000-node round
// runs every three. At a fixed rate, a question's time counts from when it was due.
func BenchmarkHeartbeat(b *testing.B) {
	const askers, period, length = 32, 3 * time.Second, 9 * time.Second
	for _, pace := range []struct {
		name string
		gap  time.Duration
	}{{"rate=3000", time.Second / 3000}, {"rate=unbounded", 0}} {
		b.Run(pace.name, func(b *testing.B) {
			s, snapshot := startBench(b), synth.Batch(5_000, 1)
			var paths []string
			for i := range snapshot.Apps {
				app := &snapshot.Apps[i]
				app.OnPreempt = "kill"
				for _, container := range app.Containers {
					paths = append(paths, fmt.Sprintf("/clusters/%s/apps/%s/containers/%s/preemption", snapshot.Cluster, app.ID, container.ID))
				}
			}
			s.Store = st.Store(b, s.DatabaseURL)
			token := "Bearer " + s.Token(b, store.Grant{Role: store.RoleScheduler, Clusters: []string{snapshot.Cluster}})
			body := st.JSON(b, snapshot)
			s.decide(body, "Authorization", token)

			times := make([][]time.Duration, askers)
			for b.Loop() {
				began := time.Now()
				var running sync.WaitGroup
				for asker := range askers {
					running.Go(func() {
						for n := asker; time.Since(began) < length; n += askers {
							due := time.Now()
							if pace.gap > 0 {
								due = began.Add(time.Duration(n) * pace.gap)
								time.Sleep(time.Until(due))
							}
							if status, _ := s.send(http.MethodGet, paths[n*7919%len(paths)], nil, "Authorization", token); status != http.StatusOK {
								b.Errorf("status %d", status)
								return
							}
							times[asker] = append(times[asker], time.Since(due))
						}
					})
				}
				for at := period / 2; at < length; at += period {
					time.Sleep(at - time.Since(began))
					s.decide(body, "Authorization", token)
				}
				running.Wait()
			}
			all := slices.Concat(times...)
			b.ReportMetric(float64(len(all))/b.Elapsed().Seconds(), "questions/s")
			b.ReportMetric(milliseconds(all, 0.5), "median-ms")
			b.ReportMetric(milliseconds(all, 0.99), "p99-ms")
		})
	}
}

// BenchmarkTwentyLargestBodies sends them at once. It fails if one gets a 5xx, or /healthz no answer.
func BenchmarkTwentyLargestBodies(b *testing.B) {
	const limit = api.DefaultBodyBytes
	largest := func() []byte {
		snapshot := synth.Batch(105_000, 1)
		snapshot.Policy.Selectors = []string{"fifo"}
		body := st.JSON(b, snapshot)
		return append(body, bytes.Repeat([]byte(" "), limit-len(body))...)
	}
	gzipBomb := func() []byte {
		var member bytes.Buffer
		writer := gzip.NewWriter(&member)
		_, _ = writer.Write(make([]byte, 1<<20))
		_ = writer.Close()
		return bytes.Repeat(member.Bytes(), 10<<10)
	}
	for _, c := range []struct {
		name, encoding string
		body           func() []byte
	}{
		{"snapshot", "", largest},
		{"zstd-snapshot", "zstd", func() []byte { return packed.Pack(largest()) }},
		{"bare-ids", "", func() []byte {
			snapshot := st.Contended("bare", 0)
			for i := range 900_000 {
				snapshot.Apps = append(snapshot.Apps, wire.App{ID: strconv.Itoa(i)})
			}
			return st.JSON(b, snapshot)
		}},
		{"nesting", "", func() []byte { return bytes.Repeat([]byte("["), limit) }},
		{"gzip-bomb", "gzip", gzipBomb},
		{"zstd-bomb", "zstd", func() []byte { return bytes.Repeat(packed.Pack(make([]byte, 1<<20)), 10<<10) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			s, body := startBench(b), c.body()
			var probes []time.Duration
			served := 0
			for b.Loop() {
				statuses := make(chan int, 20)
				for range cap(statuses) {
					go func() {
						status, _ := s.send(http.MethodPost, "/decide", body, "Content-Encoding", c.encoding, "Expect", "100-continue")
						statuses <- status
					}()
				}
				for ; len(statuses) < cap(statuses); time.Sleep(20 * time.Millisecond) {
					began := time.Now()
					if status, _ := s.send(http.MethodGet, "/healthz", nil); status != http.StatusOK {
						b.Fatalf("/healthz gives %d", status)
					}
					probes = append(probes, time.Since(began))
				}
				for range cap(statuses) {
					if status := <-statuses; status == http.StatusOK {
						served++
					} else if status/100 != 4 {
						b.Errorf("status %d", status)
					}
				}
			}
			b.ReportMetric(float64(served)/float64(b.N), "served")
			b.ReportMetric(milliseconds(probes, 1), "healthz-max-ms")
			s.reportPeak()
		})
	}
}
