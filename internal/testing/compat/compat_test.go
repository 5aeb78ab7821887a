package compat

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// dumpsToken is the admin's token in the dump, and opens nothing else.
const dumpsToken = "Bearer pmd_FU2HTBDFCKHYEV7KESMLVSFJQZ"

func restoreDump(t *testing.T) (url string) {
	file, err := os.Open("testdata/first-release.sql.gz")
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
	url := restoreDump(t)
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
	for _, id := range st.Query[[]int64](t, url, `SELECT array_agg(id) FROM decisions`) {
		if replay := st.Read[wire.Replay](t, call("POST", fmt.Sprintf("/decisions/%d/replay", id)), 200); !replay.Identical {
			t.Errorf("decision %d replays with other %s", id, replay.Diff.Fields)
		}
	}
}
