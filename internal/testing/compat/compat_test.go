package compat

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// dumpsToken is the admin's token in the dump, and opens nothing else.
const dumpsToken = "Bearer pmd_FU2HTBDFCKHYEV7KESMLVSFJQZ"

func restoreDump(t *testing.T, release string) (url string) {
	file, err := os.Open("testdata/" + release + "-release.sql.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	dump, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	url = st.Database(t)
	st.Exec(t, url, string(dump))
	return url
}

func TestTheFirstReleasesDumpOpensWholeAndReplays(t *testing.T) {
	t.Parallel()
	url := restoreDump(t, "first")
	// The two tables of hours only repeated the rows.
	tables := st.Query[[]string](t, url, `SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public' AND tablename NOT IN ('preemption_hours', 'claim_hours')`)
	for _, table := range tables {
		st.Exec(t, url, fmt.Sprintf(`CREATE SCHEMA IF NOT EXISTS released; CREATE TABLE released.%s AS TABLE public.%[1]s`, table))
	}
	service := st.Start(t, func(o *serve.Options) { o.Database.URL, o.Retention = url, &store.Retention{} })
	for _, table := range tables {
		changed := st.Query[int](t, url, fmt.Sprintf(`
			WITH now AS MATERIALIZED (SELECT to_jsonb(t) AS fields FROM public.%s t), was AS MATERIALIZED (SELECT to_jsonb(t) AS fields FROM released.%[1]s t)
			SELECT count(*) FROM was WHERE NOT EXISTS (SELECT FROM now WHERE now.fields @> was.fields)`, table))
		if changed > 0 {
			t.Errorf("%d rows of %s are changed or lost", changed, table)
		}
	}

	call := func(method, path string) st.Reply {
		return service.Call(t, method, path, nil, "Authorization", dumpsToken)
	}
	service.Call(t, "GET", "/clusters", nil).Expect(t, 401)
	for list, want := range map[string]int{"clusters": 141, "decisions": 223, "preemptions": 167, "claims": 75, "checkpoints": 6, "policy-changes": 1} {
		if got := len(st.Read[wire.Page[any]](t, call("GET", "/"+list+"?limit=1000"), 200).Items); got != want {
			t.Errorf("there are %d %s, want %d", got, list, want)
		}
	}
	// Its trees were only in its standings, which SQL cannot read.
	if treeless := st.Query[int](t, url, `SELECT count(*) FROM preemptions WHERE (cluster, queue) NOT IN (SELECT cluster, name FROM queue_parents)`); treeless > 0 {
		t.Errorf("%d preemptions are of a queue that has no place", treeless)
	}
	for _, id := range st.Query[[]int64](t, url, `SELECT array_agg(id) FROM decisions`) {
		if replay := st.Read[wire.Replay](t, call("POST", fmt.Sprintf("/decisions/%d/replay", id)), 200); !replay.Identical {
			t.Errorf("decision %d replays with other %s", id, replay.Diff.Fields)
		}
	}
}

// missingFrom lists the values of was, a JSON document, that now lacks. Now may have more fields.
func missingFrom(now, was any, place string) (missing []string) {
	switch was := was.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range was {
			missing = append(missing, missingFrom(fields[name], value, place+"."+name)...)
		}
		return missing
	case []any:
		if items, _ := now.([]any); len(items) == len(was) {
			for i := range was {
				missing = append(missing, missingFrom(items[i], was[i], fmt.Sprint(place, ".", i))...)
			}
			return missing
		}
	}
	if !cmp.Equal(now, was, cmpopts.EquateApprox(1e-4, 1e-5)) {
		return []string{fmt.Sprintf("%s is %v, want %v", place, now, was)}
	}
	return nil
}

func TestTheSecondReleasesReportsStayAsTheyWereOrAreMended(t *testing.T) {
	t.Parallel()
	url := restoreDump(t, "second")
	service := st.Start(t, func(o *serve.Options) { o.Database.URL, o.Retention = url, &store.Retention{} })
	var replies map[string]any
	if text, err := os.ReadFile("testdata/second-release.json"); err != nil || json.Unmarshal(text, &replies) != nil || len(replies) == 0 {
		t.Fatalf("reading the replies: %v", err)
	}
	for _, stage := range []string{"at once", "summed again"} {
		for path, want := range replies {
			for _, difference := range missingFrom(st.Read[any](t, service.Call(t, "GET", path, nil), 200), want, "") {
				t.Errorf("%s, in %s: %s", stage, path, difference)
			}
		}
		if err := service.Store.History().Summarize(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	for _, id := range st.Query[[]int64](t, url, `SELECT array_agg(decision_id) FROM inputs`) {
		if replay := st.Read[wire.Replay](t, service.Call(t, "POST", fmt.Sprintf("/decisions/%d/replay", id), nil), 200); !replay.Identical {
			t.Errorf("decision %d replays with other %s", id, replay.Diff.Fields)
		}
	}
}
