package metrics_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

const deploy = "../../../deploy/"

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	if output, err := command(t, "promtool", "test", "rules", deploy+"prometheus/alerts_test.yml").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	tests, manual := read(t, deploy+"prometheus/alerts_test.yml"), read(t, "../../../docs/monitoring.md")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, deploy+"prometheus/alerts.yml"), -1) {
		if !strings.Contains(tests, alert[1]) || !strings.Contains(manual, alert[1]) {
			t.Errorf("%s lacks a test or a line in the manual", alert[1])
		}
	}
}

func TestNamesFollowConventionsAndMatchTheAlerts(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	s := withUnserved(contended())
	s.Queues[0].Guaranteed["typo"] = 1
	r.decide(s, 0)
	s = patient()
	s.Cluster = "patient"
	r.decide(s, 0)
	text := r.scrape()
	lint := command(t, "promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	for _, family := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(family[1], "preemptd_") {
			t.Errorf("%s lacks the prefix", family[1])
		}
	}
	for _, name := range regexp.MustCompile(`preemptd_\w+`).FindAllString(read(t, deploy+"prometheus/alerts.yml"), -1) {
		if !strings.Contains(text, "# TYPE "+name+" ") {
			t.Errorf("the alerts use %s, which is not served", name)
		}
	}
}

func withUnserved(s *wire.Snapshot) *wire.Snapshot {
	s.Apps[1].Requests = append(s.Apps[1].Requests, wire.Request{ID: "id-huge", Resources: gpus(9)})
	return s
}

type prometheusServer struct {
	t   *testing.T
	url string
}

// startPrometheus uses the shipped configuration, with other targets and a faster clock.
func startPrometheus(t *testing.T, token string, replicas ...*replica) prometheusServer {
	t.Helper()
	dir := t.TempDir()
	var targets []string
	for _, r := range replicas {
		targets = append(targets, `"`+strings.TrimPrefix(r.URL, "http://")+`"`)
	}
	config := strings.NewReplacer(
		"preemptd:8080", strings.Join(targets, ", "), "/run/preemptd", dir, "15s", "1s",
	).Replace(read(t, deploy+"prometheus/prometheus.yml"))
	for name, text := range map[string]string{
		"prometheus.yml": config, "alerts.yml": read(t, deploy+"prometheus/alerts.yml"), "viewer.token": token + "\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	address := servicetest.FreeAddress()
	server := command(t, "prometheus", "--config.file="+filepath.Join(dir, "prometheus.yml"), "--log.level=error",
		"--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+address)
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test's context kills it.
	return prometheusServer{t, "http://" + address}
}

// query returns the values that a panel could draw.
func (p prometheusServer) query(expr string) (found []string, err error) {
	response, err := http.PostForm(p.url+"/api/v1/query", url.Values{"query": {expr}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct {
		Error string
		Data  struct{ Result []struct{ Value [2]any } }
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		p.t.Fatalf("%s: %s", expr, reply.Error)
	}
	for _, series := range reply.Data.Result {
		if value := fmt.Sprint(series.Value[1]); value != "NaN" {
			found = append(found, value)
		}
	}
	return found, nil
}

func (p prometheusServer) await(expr string) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		found, err := p.query(expr)
		if len(found) > 0 {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s returns nothing: %v", expr, err)
		}
	}
}

func TestEveryDashboardQueryReturnsData(t *testing.T) {
	t.Parallel()
	first := start(t, "", "")
	admin, viewer := first.Token(t, store.Grant{Role: store.RoleAdmin}), first.Token(t, store.Grant{Role: store.RoleViewer})
	first.api, _ = client.New(first.URL, client.WithToken(admin))
	second := start(t, first.DatabaseURL, admin)
	first.decide(borrowed(), 0)
	prometheus := startPrometheus(t, viewer, first, second)
	prometheus.await(`count(preemptd_running_containers) == 2`)

	first.decide(contended(), 1)
	second.checkpoint(5)
	second.decide(contended(), 20)
	first.decide(settled(21), 21)
	again := withUnserved(contended())
	again.Apps[0].Containers[1].ID = "id-another"
	waits := patient()
	again.Policy = waits.Policy
	again.Policy.UsageHalfLife = new(wire.Duration(time.Hour))
	again.Queues[0].LendingLimit, again.Queues[0].Guaranteed["typo"] = gpus(1), 1
	again.Queues = append(again.Queues, wire.Queue{Name: "large", Partitions: map[string]wire.Quota{"other": {Guaranteed: gpus(8)}}})
	again.Nodes = append(again.Nodes, wire.Node{ID: "id-other", Partition: "other", Capacity: gpus(8)})
	waits.Apps[0].Containers[0].Node, waits.Apps[1].Requests[0].Partition = "id-other", "other"
	again.Apps = append(again.Apps, wire.App{ID: "id-long", Queue: "batch", Containers: waits.Apps[0].Containers},
		wire.App{ID: "id-wide", Queue: "large", Requests: waits.Apps[1].Requests})
	second.decide(again, 22)
	second.decide(again, 30)
	prometheus.await(`count(preemptd_wait_left_seconds == 4 * 3600 - 30) == 2`)

	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Type, Name, Query string }
		}
	}
	if err := json.Unmarshal([]byte(read(t, deploy+"grafana/dashboards/preemptd.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("$cluster", "prod", "$partition", ".*", "$queue", ".*", "$resource", "gpu",
		"$__rate_interval", "5m", "$__range", "3h").Replace
	// Two replicas report each of these, and each happened once, from 0.
	exact := map[string]string{
		"Claimants that started": "1", "Containers preempted": "1", "Work lost": "15", "Work saved": "105", "Stuck kills": "0",
		"Waiting for cheaper victims": "1", "Idle $resource held for gathering": "4", "Queues that lost most work": "15",
	}
	if found, err := prometheus.query(`sum(max by (queue, reason) (preemptd_unserved_containers))`); len(found) != 1 || found[0] != "2" {
		t.Errorf("the unserved containers are %v, %v", found, err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			found, err := prometheus.query(fill(target.Expr))
			if want, ok := exact[panel.Title]; len(found) == 0 || ok && (len(found) != 1 || found[0] != want) {
				t.Errorf("%s: %s returns %v, %v", panel.Title, target.Expr, found, err)
			}
			delete(exact, panel.Title)
		}
	}
	if len(exact) > 0 {
		t.Errorf("the dashboard lacks the panels %v", exact)
	}
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if query, ordered := strings.CutPrefix(variable.Query, "query_result"); ordered {
			// Grafana opens on the first, and each value is how many queues have a guarantee of it.
			if found, err := prometheus.query(fill(query)); len(found) == 0 || found[0] == "0" {
				t.Errorf("the dashboard opens on a %s with no guarantee: %v, %v", variable.Name, found, err)
			}
		} else if variable.Type == "query" {
			prometheus.await(fill(labelValues.ReplaceAllString(variable.Query, "count by ($2) ($1)")))
		}
	}
}
