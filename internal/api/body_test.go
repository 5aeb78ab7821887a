package api_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store/packed"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return packed.Bytes()
}

// zstdStream does not state its size, as when it comes from a pipe.
func zstdStream(data []byte) []byte {
	var packed bytes.Buffer
	writer, _ := zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1))
	_, _ = writer.Write(data[:1])
	_ = writer.Flush()
	_, _ = writer.Write(data[1:])
	_ = writer.Close()
	return packed.Bytes()
}

func inTwoParts(pack func([]byte) []byte) func([]byte) []byte {
	return func(data []byte) []byte { return append(pack(data[:len(data)/2]), pack(data[len(data)/2:])...) }
}

var packings = []struct {
	name, encoding string
	pack           func([]byte) []byte
}{
	{"plain", "", func(data []byte) []byte { return data }},
	{"gzip", "gzip", gzipped},
	{"two gzip members", "GZIP", inTwoParts(gzipped)},
	{"zstd", "zstd", packed.Pack},
	{"a zstd stream", "zstd", zstdStream},
	{"two zstd frames", "zstd", inTwoParts(packed.Pack)},
}

func paddedSnapshot(t testing.TB, size int) []byte {
	snapshot := st.JSON(t, st.Contended("c", 0))
	return append(snapshot, bytes.Repeat([]byte(" "), size-len(snapshot))...)
}

func TestTheBodyLimitIsExactInEveryEncoding(t *testing.T) {
	t.Parallel()
	const limit = 1 << 20
	// With so little in flight, one leaked reservation refuses all that follows.
	service := st.Start(t, func(o *serve.Options) { o.Limits.BodyBytes, o.Limits.BytesInFlight = limit, limit*3/2 })
	largest := paddedSnapshot(t, limit)
	for _, packing := range packings {
		t.Run(packing.name, func(t *testing.T) {
			post := func(body []byte) st.Reply {
				return service.Call(t, "POST", "/decide", body, "Content-Encoding", packing.encoding, "Content-Type", "application/x-www-form-urlencoded")
			}
			packed := packing.pack(largest)
			decision := st.Read[wire.Decision](t, post(packed), 200)
			if stored, err := service.Store.LoadSnapshot(t.Context(), decision.ID); err != nil || !bytes.Equal(stored, largest) {
				t.Errorf("the stored snapshot differs, or %v", err)
			}
			if packing.encoding != "" {
				post(packing.pack(paddedSnapshot(t, limit+1))).Expect(t, 413)
				post(packing.pack(make([]byte, 16*limit))).Expect(t, 413)
				post(packed[:len(packed)-1]).Expect(t, 400)
				post(largest[:1000]).Expect(t, 400)
				post(nil).Expect(t, 400)
			}
		})
	}
	service.Call(t, "POST", "/decide", "{}", "Content-Encoding", "br").Expect(t, 415)
	service.Call(t, "POST", "/decide", strings.Repeat("[", limit)).Expect(t, 413)

	expectStatus(t, beginRequest(t, service, fmt.Sprintf("Content-Length: %d", limit+1), ""), 413)
	for size, status := range map[int]int{limit: 200, limit + 1: 413} {
		chunks := fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", size, paddedSnapshot(t, size))
		expectStatus(t, beginRequest(t, service, "Transfer-Encoding: chunked", chunks), status)
	}
}

// beginRequest sends the headers of a POST /decide, and as much of a body as it is given.
func beginRequest(t *testing.T, service *st.Service, header, body string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(service.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := fmt.Fprintf(conn, "POST /decide HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n%s", header, body); err != nil {
		t.Fatal(err)
	}
	return conn
}

func expectStatus(t *testing.T, conn net.Conn, status int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		body, _ := io.ReadAll(response.Body)
		t.Fatalf("status %d, want %d: %.300s", response.StatusCode, status, body)
	}
}

// startHogged has a round of the largest size in flight, until resume is called.
func startHogged(t *testing.T, limit int) (service *st.Service, resume func()) {
	service = st.Start(t, func(o *serve.Options) { o.Limits.BodyBytes, o.Limits.BytesInFlight = int64(limit), int64(limit)*3/2 })
	stalled, commit := stallCommits(t, service)
	hog := beginRequest(t, service, fmt.Sprintf("Content-Length: %d", limit), string(paddedSnapshot(t, limit)))
	stalled()
	return service, func() { commit(); expectStatus(t, hog, 200) }
}

func TestBytesInFlightAreBoundedAndSmallRoundsPass(t *testing.T) {
	t.Parallel()
	const limit = 100 << 10
	service, resume := startHogged(t, limit)
	service.Call(t, "POST", "/decide", paddedSnapshot(t, limit)).Expect(t, 429)
	service.Decide(t, st.Contended("small", 0))
	resume()
	service.Decide(t, paddedSnapshot(t, limit))
}

func TestASnapshotOfBareIDsIsChargedForItsEntries(t *testing.T) {
	t.Parallel()
	dense := st.Contended("dense", 0)
	for i := range 1500 {
		dense.Apps = append(dense.Apps, wire.App{ID: fmt.Sprint(i)})
	}
	body := st.JSON(t, dense)
	service, resume := startHogged(t, 100<<10)
	service.Decide(t, bytes.Replace(paddedSnapshot(t, len(body)), []byte(`"c"`), []byte(`"d"`), 1))
	service.Call(t, "POST", "/decide", body).Expect(t, 429)
	resume()
	service.Decide(t, body)
}

func TestAStalledUploadGivesWayToARealRoundOnly(t *testing.T) {
	t.Parallel()
	const limit = 100 << 10
	service := st.Start(t, func(o *serve.Options) { o.Limits.BodyBytes, o.Limits.BytesInFlight = limit, limit*3/2 })
	// The service asks for the body once it has made room for it.
	stalled := beginRequest(t, service, fmt.Sprintf("Content-Length: %d\r\nExpect: 100-continue", limit), "")
	expectStatus(t, stalled, 100)
	service.Call(t, "POST", "/decide?dryRun=true", paddedSnapshot(t, limit)).Expect(t, 429)
	service.Decide(t, paddedSnapshot(t, limit))
	expectStatus(t, stalled, 408)
}

func TestASlowCallerTimesOut(t *testing.T) {
	t.Parallel()
	service := st.Start(t, func(o *serve.Options) { o.ReadTimeout = 2 * time.Second })
	expectStatus(t, beginRequest(t, service, "Content-Length: 100", "{"), 408)
}

// FuzzDecide holds the whole path, Postgres included, to answering no body with a 5xx.
func FuzzDecide(f *testing.F) {
	for _, packing := range packings {
		f.Add(packing.encoding, packing.pack(st.JSON(f, st.Contended("c", 0))))
	}
	rich := st.Contended("c", 20)
	rich.Policy = wire.PolicyPatch{Selectors: []string{"fifo", "fit", "balance"}, MaxGap: new(wire.Duration(time.Hour)), Tolerance: new(0.1)}
	rich.Epoch, rich.Applied = 1, new(int64(1))
	f.Add("", st.JSON(f, rich))
	db := st.Store(f, st.Database(f))
	server := api.New(api.Options{Store: db, Insecure: true, Limits: api.Limits{BodyBytes: 1 << 20, Round: time.Minute}})
	f.Fuzz(func(t *testing.T, encoding string, body []byte) {
		request, reply := httptest.NewRequest(http.MethodPost, "/decide", bytes.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Encoding", encoding)
		if server.ServeHTTP(reply, request); reply.Code >= 500 {
			t.Fatalf("status %d: %s", reply.Code, reply.Body)
		}
	})
}
