package decode_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

type smallBody struct {
	wire.Checkpoint
	Policy *wire.PolicyPatch `json:"policy"`
}

func TestStrictReadsLikeASnapshot(t *testing.T) {
	body := []byte(`{"checkpointId": "c", "bytes": 1e3, "durationMs": null, "takenAt": "2026-01-01 01:00:00+01:00",
		"policy": {"selectors": []}}`)
	got := smallBody{Checkpoint: wire.Checkpoint{DurationMs: 7}}
	if err := decode.Strict(body, &got); err != nil {
		t.Fatal(err)
	}
	clear(body)
	want := smallBody{
		wire.Checkpoint{CheckpointID: "c", Bytes: 1000, DurationMs: 7, TakenAt: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)},
		&wire.PolicyPatch{Selectors: []string{}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStrictRefusals(t *testing.T) {
	err := decode.Strict([]byte(`{"checkpointId": "\u0000", "byte": 1, "takenAt": "1900-01-01T00:00:00Z", "policy": {"damping": 2}}`), new(smallBody))
	if diff := cmp.Diff([]string{"/checkpointId", "/byte", "/takenAt", "/policy/damping"}, pointersOf(t, err)); diff != "" {
		t.Error(diff)
	}
	if err := decode.Strict([]byte(`{"bytes": 1} x`), new(smallBody)); !errors.As(err, new(*decode.SyntaxError)) {
		t.Errorf("got %v, want a SyntaxError", err)
	}
	if err := decode.Strict([]byte(`{"checkpointId": "`+strings.Repeat("x", 513)+`"}`), new(smallBody)); !errors.As(err, new(*cluster.LimitError)) {
		t.Errorf("got %v, want a LimitError", err)
	}
}

func TestNothingInAPolicyMayBeNegative(t *testing.T) {
	negative := map[reflect.Type]string{reflect.TypeFor[*wire.Duration](): `"-1s"`, reflect.TypeFor[*float64](): "-0.1"}
	for name, field := range decode.FieldTypes(reflect.TypeFor[wire.PolicyPatch]()) {
		if value, numeric := negative[field]; numeric {
			var body struct {
				Overrides wire.PolicyPatch `json:"overrides"`
			}
			err := decode.Strict([]byte(`{"overrides": {"`+name+`": `+value+`}}`), &body)
			if diff := cmp.Diff([]string{"/overrides/" + name}, pointersOf(t, err)); diff != "" {
				t.Error(diff)
			}
		}
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add([]byte(`{"selectors": ["fit"], "governed": ["gpu"], "grace": "1.5s", "roundLimit": 0.3, "intraQueueOrder": "user", "observeOnly": true}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		got, err := decode.Policy(body)
		if err != nil {
			return
		}
		var want wire.PolicyPatch
		if err := unmarshal([]byte(strings.TrimPrefix(string(body), "\uFEFF")), &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%v\n%s", err, cmp.Diff(want, got))
		}
	})
}
