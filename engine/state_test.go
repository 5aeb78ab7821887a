package engine

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fill gives every field a value of its own, so that the test covers fields that are added later.
func fill(v reflect.Value, count *int64) {
	*count++
	switch {
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, count)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), count)
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i), count)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), count)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("é\n", *count))
	default:
		v.Set(reflect.ValueOf(*count).Convert(v.Type()))
	}
}

func TestEveryFieldOfAStateIsSaved(t *testing.T) {
	var state State
	fill(reflect.ValueOf(&state.kept).Elem(), new(int64))
	state.kept.Memory.Open[0].Claim = 1
	loaded, err := state.copied()
	if diff := cmp.Diff(state.kept, loaded.kept); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestWhatIsNoStateIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                   "not a state",
		`null`:                 "not a state",
		`{"preemptdState": 2}`: "later version",
		`{"preemptdState": 1, "Previous": {"ID": "7"}}`:            "Previous.ID",
		`{"preemptdState": 1, "Memory": {"Open": [{"Claim": 1}]}}`: "/Memory/Open/0/Claim",
	} {
		state := State{kept{Cluster: "before"}}
		if err := json.Unmarshal([]byte(text), &state); err == nil || !strings.Contains(err.Error(), want) || state.kept.Cluster != "before" {
			t.Errorf("%s gives %v and %+v, want an error with %q", text, err, state, want)
		}
	}
}
