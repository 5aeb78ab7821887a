package decode_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

func everyField(t testing.TB) []byte {
	t.Helper()
	body, err := os.ReadFile("testdata/every-field.json")
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// agreesWithReference returns the Cluster of a body that is accepted, or nil.
func agreesWithReference(t *testing.T, body []byte) *cluster.Cluster {
	t.Helper()
	got, err := decode.Snapshot(body)
	wellFormed := jsontext.Value(bytes.TrimPrefix(body, []byte("\uFEFF"))).IsValid(jsontext.AllowDuplicateNames(true))
	switch err := err.(type) { //nolint:errorlint // The errors are promised unwrapped.
	case nil:
	case *cluster.LimitError:
		return nil
	case *decode.SyntaxError:
		if wellFormed {
			t.Fatalf("%v, in the valid JSON %s", err, body)
		}
	case *cluster.InvalidError:
		if !wellFormed && !err.Truncated {
			t.Fatalf("no syntax error in %s", body)
		}
		var pointers []string
		for _, fault := range err.Faults {
			if pointers = append(pointers, fault.Pointer); !jsontext.Pointer(fault.Pointer).IsValid() {
				t.Fatalf("%q is not a pointer, in %s", fault.Pointer, body)
			}
		}
		if lines := decode.Lines(body, pointers); slices.Min(lines) < 1 || slices.Max(lines) > 1+bytes.Count(body, []byte("\n")) {
			t.Fatalf("faults on lines %v of %s", lines, body)
		}
	default:
		t.Fatalf("an error of type %T", err)
	}
	want, wantErr := reference(body)
	switch {
	case errors.Is(wantErr, errNoOpinion):
	case (err == nil) != (wantErr == nil):
		t.Fatalf("our error is %v and the reference's is %v, in %s", err, wantErr, body)
	case !reflect.DeepEqual(got, want):
		t.Fatalf("(-reference +ours):\n%s\nin %s", cmp.Diff(want, got), body)
	}
	return got
}

func FuzzSnapshot(f *testing.F) {
	f.Add(everyField(f))
	for _, refusal := range refusals {
		f.Add(refusal.body())
	}
	for _, spelling := range spellings {
		f.Add(edited(spelling.old, spelling.new))
	}
	f.Fuzz(func(t *testing.T, body []byte) { agreesWithReference(t, body) })
}

func TestEveryPrefixIsASyntaxError(t *testing.T) {
	body := bytes.TrimSpace(everyField(t))
	for end := range body {
		if _, err := decode.Snapshot(body[:end:end]); !errors.As(err, new(*decode.SyntaxError)) {
			t.Fatalf("%v, in %s", err, body[:end])
		}
	}
}

func TestGeneratedClustersAgree(t *testing.T) {
	for _, s := range []*wire.Snapshot{synth.Batch(40, 1), shuffled(synth.DeepTree(8, 1), 1), synth.Unservable(30, 1)} {
		if agreesWithReference(t, marshal(t, s)) == nil {
			t.Errorf("%s was refused", s.Cluster)
		}
	}
}

// A field that is added to the wire types must be added to the file, and then both readers must read it alike.
func TestEveryFieldIsRead(t *testing.T) {
	body := everyField(t)
	if agreesWithReference(t, body) == nil {
		t.Fatal("refused")
	}
	var tree any
	if err := json.Unmarshal(body, &tree); err != nil {
		t.Fatal(err)
	}
	unseen := make(map[string]bool)
	var walk func(any, reflect.Type)
	walk = func(tree any, of reflect.Type) {
		switch tree := tree.(type) {
		case []any:
			for _, item := range tree {
				walk(item, of.Elem())
			}
		case map[string]any:
			if of.Kind() == reflect.Map {
				for _, value := range tree {
					walk(value, of.Elem())
				}
				return
			}
			for name, field := range decode.FieldTypes(of) {
				missing, known := unseen[of.Name()+"."+name]
				unseen[of.Name()+"."+name] = tree[name] == nil && (missing || !known)
				walk(tree[name], field)
			}
		}
	}
	walk(tree, reflect.TypeFor[wire.Snapshot]())
	for name, missing := range unseen {
		if missing && name != "Snapshot.capacity" {
			t.Errorf("every-field.json has no %s", name)
		}
	}
}
