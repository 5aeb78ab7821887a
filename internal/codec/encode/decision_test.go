package encode_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/wire"
)

// filler sets every field that a type has, so the encoder cannot fall behind the wire types.
type filler struct {
	*rand.Rand
	// sparse leaves some values zero and some lists empty.
	sparse bool
}

func (f filler) text() string {
	pieces := []string{"a", "container_17", " ", `"`, `\`, "\n", "\x00", "\x1f", "\x7f", "<&>", "é", "\u2028", "😀", "\xff"}
	var text strings.Builder
	for range 1 + f.IntN(4) {
		text.WriteString(pieces[f.IntN(len(pieces))])
	}
	return text.String()
}

func (f filler) fill(v reflect.Value) {
	length := 2
	if f.sparse {
		length = f.IntN(4)
		if length == 0 && v.Kind() != reflect.Slice && v.Kind() != reflect.Map && (v.Kind() != reflect.Struct || v.Type() == reflect.TypeFor[time.Time]()) {
			return
		}
	}
	if target, ok := v.Addr().Interface().(*time.Time); ok {
		zones := []*time.Location{time.UTC, time.FixedZone("", 5400)}
		*target = time.Unix(1e9+f.Int64N(2), f.Int64N(2)*123_456_000).In(zones[f.IntN(2)])
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int64:
		v.SetInt(int64(f.Uint64())>>f.IntN(64) | 1)
	case reflect.Float64:
		v.SetFloat(f.Float64() * math.Pow10(f.IntN(60)-30))
	case reflect.String:
		v.SetString(f.text())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			f.fill(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range length {
			element := reflect.New(v.Type().Elem()).Elem()
			f.fill(element)
			v.SetMapIndex(reflect.ValueOf(f.text()), element)
		}
	default:
		panic("cannot fill " + v.Type().String())
	}
}

// tokens is the meaning of a JSON text, in order and with exact whole numbers.
func tokens(t *testing.T, text []byte) []any {
	t.Helper()
	if !json.Valid(text) || !utf8.Valid(text) {
		t.Fatalf("not JSON: %s", text)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var all []any
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok {
			token, _ = number.Float64()
			if whole, err := number.Int64(); err == nil {
				token = whole
			}
		}
		all = append(all, token)
	}
	return all
}

func TestDecisionMeansWhatEncodingJSONWrites(t *testing.T) {
	for seed := range uint64(500) {
		var d wire.Decision
		filler{rand.New(rand.NewPCG(seed, 0)), seed > 10}.fill(reflect.ValueOf(&d).Elem())
		want, err := json.Marshal(&d)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := tokens(t, encode.Decision(&d)), tokens(t, want); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d (-encoding/json +ours):\n%s", seed, cmp.Diff(want, got))
		}
	}
}

func TestDecisionWritesNoNull(t *testing.T) {
	d := wire.Decision{Shares: make([]wire.Share, 1), Claims: make([]wire.Claim, 1), Messages: make([]wire.Message, 1)}
	if got := encode.Decision(&d); !json.Valid(got) || bytes.Contains(got, []byte("null")) {
		t.Errorf("got %s", got)
	}
}

func BenchmarkDecision(b *testing.B) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	d := &wire.Decision{Cluster: "prod", Time: now, ValidUntil: now, Policy: wire.DefaultPolicy()}
	for i := range 9000 {
		id := fmt.Sprintf("container_1767225600000_%05d_01_000001", i)
		d.Events = append(d.Events, wire.Event{
			Type: wire.Warn, Container: id, App: "application_1767225600000_00017", Queue: "team7", Node: "node-01234",
			Resources: wire.Resources{"memory": 16384, "vcores": 4}, Selector: "fit", LostSeconds: 600, Deadline: now,
			Message: "batch uses 8 gpu of a guaranteed 4; ads uses 0 of 4 and needs 4 on n1 for rank/r1; this container loses the least work there (10m).",
			For:     &wire.Claimant{Queue: "team9", App: "application_1767225600000_02088", Request: "r1"},
		})
		d.Claims = append(d.Claims, wire.Claim{App: "application_1767225600000_02088", Request: "r1", Count: 1, Victims: []string{id}})
	}
	b.Run("ours", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			b.SetBytes(int64(len(encode.Decision(d))))
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		for b.Loop() {
			if _, err := json.Marshal(d); err != nil {
				b.Fatal(err)
			}
		}
	})
}
