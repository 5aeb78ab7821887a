package file

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/preemptd/preemptd/wire"
)

func example(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte(example(f, "snapshot.yaml")))
	f.Add([]byte("x-a: &a {gpu: 0x1_0, b: -.5e+3}\ncapacity: {<<: [*a]}\npolicy: {observeOnly: !!bool yes, damping: !!float 1.}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if body, err := (format{"snapshot", reflect.TypeFor[wire.Snapshot]()}).yamlToJSON(text); err == nil && !json.Valid(body) {
			t.Fatalf("%q became %s", text, body)
		}
	})
}
