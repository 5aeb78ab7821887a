package replay

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

func TestOnlyFieldsThatTheStoredVersionHadCanDiffer(t *testing.T) {
	const stored = `{"time": "2026-01-01T00:00:00Z", "policy": {"grace": "15s"}, "promotions": [],
		"shares": [{"queue": "q", "used": {"gpu": 1}, "pending": {}}], "claims": [{"app": "a", "count": 1}],
		"events": [{"type": "warn", "for": {"app": "a"}}, {"type": "cancel", "message": "m"}]}`
	for name, c := range map[string]struct {
		version string
		change  func(*wire.Decision)
		want    []string
	}{
		"nothing":                   {"1", func(*wire.Decision) {}, nil},
		"another zone":              {"1", func(d *wire.Decision) { d.Time = d.Time.In(time.FixedZone("", 3600)) }, nil},
		"nil for empty":             {"1", func(d *wire.Decision) { d.Promotions, d.Shares[0].Pending = nil, nil }, nil},
		"a later list":              {"1", func(d *wire.Decision) { d.Notices = make([]wire.Notice, 1) }, nil},
		"a later setting":           {"1", func(d *wire.Decision) { d.Policy.Damping = 1 }, nil},
		"a later field of an item":  {"1", func(d *wire.Decision) { d.Claims[0].Ready, d.Shares[0].Fair = 1, wire.Resources{"gpu": 1} }, nil},
		"a later field further in":  {"1", func(d *wire.Decision) { d.Events[0].For.Request = "r" }, nil},
		"a later optional field":    {"1", func(d *wire.Decision) { d.Events[0].Grace = 1 }, nil},
		"the same, once it existed": {"2", func(d *wire.Decision) { d.Events[0].Grace = 1 }, []string{"events"}},
		"another version's wording": {"1", func(d *wire.Decision) { d.Events[1].Message = "n" }, nil},
		"this version's wording":    {preempt.Version, func(d *wire.Decision) { d.Events[1].Message = "n" }, []string{"events"}},
		"an old optional field":     {"1", func(d *wire.Decision) { d.Events[1].Stuck = true }, []string{"events"}},
		"a claimant gained":         {"1", func(d *wire.Decision) { d.Events[1].For = &wire.Claimant{} }, []string{"events"}},
		"another claimant":          {"1", func(d *wire.Decision) { d.Events[0].For.App = "b" }, []string{"events"}},
		"another resource":          {"1", func(d *wire.Decision) { d.Shares[0].Used["cpu"] = 1 }, []string{"shares"}},
		"another time":              {"1", func(d *wire.Decision) { d.Time = d.Time.Add(1) }, []string{"time"}},
		"one more item":             {"1", func(d *wire.Decision) { d.Promotions = []string{"c"} }, []string{"promotions"}},
		"two values":                {"1", func(d *wire.Decision) { d.Policy.Grace, d.Claims[0].Count = 0, 2 }, []string{"claims", "policy"}},
	} {
		var before, after wire.Decision
		known, err := vocabularyOf([]byte(stored), c.version)
		if err != nil || json.Unmarshal([]byte(stored), &before) != nil || json.Unmarshal([]byte(stored), &after) != nil {
			t.Fatal("the stored reply cannot be read: ", err)
		}
		c.change(&after)
		if got := known.differingFields(&before, &after); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q differ, want %q", name, got, c.want)
		}
	}
}

func TestEveryOptionalFieldHasAVersion(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		switch {
		case of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice:
			visit(of.Elem())
		case of.Kind() == reflect.Struct && of != reflect.TypeFor[time.Time]():
			for field := range of.Fields() {
				name := of.Name() + "." + field.Name
				if field.Anonymous {
					t.Errorf("%s is embedded, which a replay would not compare", name)
				}
				if strings.Contains(field.Tag.Get("json"), ",omit") && optionalSince[name] == 0 {
					t.Errorf("add %q to optionalSince, with today's preempt.Version", name)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[wire.Decision]())
}
