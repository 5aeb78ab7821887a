package replay

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// optionalSince gives the first engine version of each field that a reply leaves
// out when it is empty. A stored reply cannot show whether its version had these.
var optionalSince = map[string]int{
	"Notice.Queue": 1, "Share.Parent": 1, "Unserved.Until": 1, "Event.Deadline": 1, "Event.For": 1, "Event.Stuck": 1,
	"Event.Grace": 2, "Claim.Gathering": 2, "Claim.GatheringSince": 2, "Claim.Idle": 2, "Unserved.Wait": 2,
	"Notice.Node": 2, "Share.KeptBack": 2, "Share.PastUsage": 2, "Event.MoveTo": 2, "Claim.Alternative": 2, "Policy.LossAllowance": 2,
	"Decision.Adaptive": 3, "Claim.ReadyBy": 3, "Unserved.Budget": 3,
}

// vocabulary knows which fields the version that wrote a reply had.
type vocabulary struct {
	version int
	written members
}

// members is the names in a JSON value at every depth. The items of a list share theirs.
type members map[string]members

func vocabularyOf(answer []byte, engineVersion string) (vocabulary, error) {
	version, err := strconv.Atoi(engineVersion)
	if err != nil {
		return vocabulary{}, err
	}
	v := vocabulary{version, members{}}
	return v, v.written.read(jsontext.NewDecoder(bytes.NewBuffer(answer)))
}

// read adds the names in the next value.
func (m members) read(from *jsontext.Decoder) error {
	opening := from.PeekKind()
	if _, err := from.ReadToken(); err != nil || opening != '{' && opening != '[' {
		return err
	}
	for from.PeekKind() != '}' && from.PeekKind() != ']' {
		inner := m
		if opening == '{' {
			token, err := from.ReadToken()
			if err != nil {
				return err
			}
			name := token.String()
			if m[name] == nil {
				m[name] = members{}
			}
			inner = m[name]
		}
		if err := inner.read(from); err != nil {
			return err
		}
	}
	_, err := from.ReadToken()
	return err
}

// differingFields names the fields of a decision in which after differs from the
// stored one. A field that came later, at any depth, is no difference, nor is another version's wording.
func (v vocabulary) differingFields(stored, after *wire.Decision) []string {
	names := v.differing(reflect.ValueOf(*stored), reflect.ValueOf(*after), v.written)
	slices.Sort(names)
	return names
}

func (v vocabulary) differing(a, b reflect.Value, written members) []string {
	names := []string{}
	for field := range a.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		since, optional := optionalSince[a.Type().Name()+"."+field.Name]
		had := written[name] != nil || optional && since <= v.version
		reworded := name == "message" && strconv.Itoa(v.version) != preempt.Version
		if had && !reworded && !v.same(a.FieldByIndex(field.Index), b.FieldByIndex(field.Index), written[name]) {
			names = append(names, name)
		}
	}
	return names
}

func (v vocabulary) same(a, b reflect.Value, written members) bool {
	switch a.Kind() {
	case reflect.Pointer:
		return a.IsNil() == b.IsNil() && (a.IsNil() || v.same(a.Elem(), b.Elem(), written))
	case reflect.Slice:
		same := a.Len() == b.Len()
		for i := 0; same && i < a.Len(); i++ {
			same = v.same(a.Index(i), b.Index(i), written)
		}
		return same
	case reflect.Map:
		return a.Len()+b.Len() == 0 || reflect.DeepEqual(a.Interface(), b.Interface())
	case reflect.Struct:
		if at, ok := reflect.TypeAssert[time.Time](a); ok {
			return at.Equal(b.Interface().(time.Time))
		}
		return len(v.differing(a, b, written)) == 0
	}
	return a.Equal(b)
}
