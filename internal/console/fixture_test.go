package console_test

import (
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// hostile is a name that would run, or break a link, if any page took it for markup.
const hostile = `<script>document.title="ran"</script>"'&x=/#?`

type fixture struct {
	*servicetest.Service
	t     *testing.T
	api   *client.Client
	start time.Time
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	service := servicetest.Start(t)
	api, err := client.New(service.URL)
	if err != nil {
		t.Fatal(err)
	}
	return &fixture{service, t, api, time.Now().Add(-time.Hour).Truncate(time.Second)}
}

// contended is a full node on which c2, the younger, must yield to one of rank's two requests.
func (f *fixture) contended(cluster, victim string) *wire.Snapshot {
	half := wire.Resources{"gpu": 4}
	return &wire.Snapshot{
		Cluster: cluster,
		Queues:  []wire.Queue{{Name: "ads", Quota: wire.Quota{Guaranteed: half}}, {Name: "batch", Quota: wire.Quota{Guaranteed: half}}},
		Nodes:   []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps: []wire.App{
			{ID: victim, Queue: "batch", Containers: []wire.Container{
				{ID: "c1", Node: "n1", Resources: half, StartedAt: f.start.Add(-8 * time.Hour)},
				{ID: "c2", Node: "n1", Resources: half, StartedAt: f.start.Add(-10 * time.Minute)},
			}},
			{ID: "rank", Queue: "ads", Requests: []wire.Request{
				{ID: "r1", Resources: half},
				{ID: "huge", Resources: wire.Resources{"gpu": 9}},
			}},
		},
	}
}

func (f *fixture) decide(snapshot *wire.Snapshot, after time.Duration) *wire.Decision {
	f.t.Helper()
	snapshot.Time = f.start.Add(after)
	decision, err := f.api.Decide(f.t.Context(), snapshot)
	if err != nil {
		f.t.Fatal(err)
	}
	return decision
}

func (f *fixture) token(role store.Role, clusters ...string) wire.IssuedToken {
	f.t.Helper()
	issued, err := f.Store.CreateToken(f.t.Context(), store.Grant{Name: string(role), Role: role, Clusters: clusters})
	if err != nil {
		f.t.Fatal(err)
	}
	return issued
}

type reply struct {
	status int
	header http.Header
	html   string
}

// send follows no redirect. Headers are names and values in turn.
func (f *fixture) send(method, path, form string, headers ...string) reply {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.URL+path, strings.NewReader(form))
	if err != nil {
		f.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		f.t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(body)}
}

// expect gets a page, and checks its status and that its text has each phrase.
func (f *fixture) expect(path string, status int, phrases ...string) reply {
	f.t.Helper()
	r := f.send(http.MethodGet, path, "")
	if r.status != status {
		f.t.Fatalf("%s has the status %d, want %d: %s", path, r.status, status, r.text())
	}
	wantPhrases(f.t, r.text(), phrases...)
	return r
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q: %s", phrase, text)
		}
	}
}

var (
	tags     = regexp.MustCompile(`<[^>]*>`)
	links    = regexp.MustCompile(`href="(/[^"#]*)`)
	nextLink = regexp.MustCompile(`href="([^"]*)" rel="next"`)
)

func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.html, " "))), " ")
}

func (r reply) find(pattern *regexp.Regexp) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(r.html, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// patient waits and gathers, as a stated maxWait has it do.
func patient(cluster string, second int) *wire.Snapshot {
	s := servicetest.Patient(cluster, second)
	s.Policy.MaxWait = new(wire.Duration(6 * time.Hour))
	return s
}
