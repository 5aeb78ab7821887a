package live

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// headStart keeps stretched time behind the database's clock, since the service refuses a snapshot from the future.
const headStart = 48 * time.Hour

var decompressor, _ = zstd.NewReader(nil)

// Service starts a service with the policy of an arm, and returns the address of a proxy through which
// time passes Speed times as fast. So every duration in the engine is scaled, its constants too.
func Service(t testing.TB, policy string) (url string) {
	return Stretch(t, servicetest.Start(t).URL, policy)
}

// Stretch is the proxy alone.
func Stretch(t testing.TB, service, policy string) (url string) {
	server := httptest.NewServer(&proxy{service: service, policy: policy, began: time.Now()})
	t.Cleanup(server.Close)
	return server.URL
}

type proxy struct {
	service, policy string
	began           time.Time
}

func (p *proxy) stretched(t time.Time) time.Time {
	// Older times would overflow, and are long ago either way.
	return p.began.Add(max(t.Sub(p.began), -24*time.Hour)*Speed - headStart)
}

func (p *proxy) real(t time.Time) time.Time { return p.began.Add(Quick(t.Sub(p.began) + headStart)) }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := p.forward(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	if document := parse(body); document != nil {
		lease, isDecision := leaseOf(document)
		rescale(document, p.real, Quick)
		// The lease allows for the bridge's own slowness, which is not compressed.
		if isDecision {
			decided, _ := time.Parse(time.RFC3339, document["time"].(string))
			document["validUntil"] = decided.Add(lease)
		}
		body, _ = json.Marshal(document)
	}
	w.Header().Set("Content-Type", reply.Header.Get("Content-Type"))
	w.WriteHeader(reply.StatusCode)
	_, _ = w.Write(body)
}

func (p *proxy) forward(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err == nil && r.Header.Get("Content-Encoding") == "zstd" {
		body, err = decompressor.DecodeAll(body, nil)
	}
	if err != nil {
		return nil, err
	}
	if document := parse(body); document != nil {
		if _, isCheckpoint := document["checkpointId"]; isCheckpoint && document["number"] == nil && document["takenAt"] == nil {
			document["takenAt"] = time.Now().Format(time.RFC3339Nano)
		}
		if strings.HasSuffix(r.URL.Path, "/decide") {
			p.complete(document)
		}
		rescale(document, p.stretched, func(d time.Duration) time.Duration { return min(d, 24*time.Hour) * Speed })
		body, _ = json.Marshal(document)
	}
	onward, err := http.NewRequestWithContext(r.Context(), r.Method, p.service+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	onward.Header = r.Header.Clone()
	onward.Header.Del("Content-Encoding")
	onward.Header.Del("Accept-Encoding")
	return http.DefaultClient.Do(onward)
}

// complete gives a snapshot its time, and the arm's policy.
func (p *proxy) complete(snapshot map[string]any) {
	if snapshot["time"] == nil {
		snapshot["time"] = time.Now().Format(time.RFC3339Nano)
	}
	if p.policy == NoWait {
		policy, _ := snapshot["policy"].(map[string]any)
		if policy == nil {
			policy = map[string]any{}
		}
		policy["maxWait"], snapshot["policy"] = "0s", policy
	}
}

func leaseOf(document map[string]any) (lease time.Duration, found bool) {
	from, _ := document["time"].(string)
	until, _ := document["validUntil"].(string)
	start, startErr := time.Parse(time.RFC3339, from)
	end, endErr := time.Parse(time.RFC3339, until)
	return end.Sub(start), startErr == nil && endErr == nil
}

// parse returns nil for what is not a JSON object.
func parse(body []byte) (document map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	_ = decoder.Decode(&document)
	return document
}

// onDatabaseClock are the fields that do not follow the snapshots' time.
var onDatabaseClock = map[string]bool{"recordedAt": true, "expiresAt": true, "ttl": true}

// rescale changes each time and duration in a document. It knows them by their form, so a new field needs nothing here.
func rescale(value any, moment func(time.Time) time.Time, length func(time.Duration) time.Duration) any {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			if !onDatabaseClock[key] {
				v[key] = rescale(member, moment, length)
			}
		}
	case []any:
		for i, element := range v {
			v[i] = rescale(element, moment, length)
		}
	case string:
		if t, err := time.Parse(time.RFC3339, v); err == nil {
			return moment(t).UTC().Format(time.RFC3339Nano)
		}
		if d, err := time.ParseDuration(v); err == nil && d != 0 {
			return length(d).String()
		}
	}
	return value
}
