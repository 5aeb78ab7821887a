package file

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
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

func TestAConfigurationKeepsAnEntryWithNoValue(t *testing.T) {
	var c struct {
		Namespaces map[string]string `json:"namespaces"`
	}
	err := ReadInto("a.yaml", strings.NewReader("namespaces:\n  system:\n"), "configuration", &c, func() error { return nil })
	if queue, kept := c.Namespaces["system"]; err != nil || !kept || queue != "" {
		t.Errorf("got %v, %v", c.Namespaces, err)
	}
}
