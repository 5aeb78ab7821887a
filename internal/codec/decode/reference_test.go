package decode_test

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

var (
	errRefused = errors.New("refused")
	// errNoOpinion is for a body that the reference cannot judge.
	errNoOpinion = errors.New("no opinion")
)

// reference does what decode.Snapshot does, slowly, with libraries and FromWire.
func reference(body []byte) (*cluster.Cluster, error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	// The first reading refuses unknown and repeated keys, whether null or not.
	if err := unmarshal(body, new(wire.Snapshot)); err != nil {
		return nil, err
	}
	var tree any
	decoder := stdjson.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil || !dropNulls(tree) {
		return nil, errRefused
	}
	body, _ = stdjson.Marshal(tree)
	var s wire.Snapshot
	if err := unmarshal(body, &s); err != nil {
		return nil, err
	}
	budgets, _ := tree.(map[string]any)["budgets"].([]any)
	if s.Queues == nil || s.Apps == nil || slices.ContainsFunc(budgets, func(b any) bool { return b.(map[string]any)["allowed"] == nil }) {
		return nil, errRefused
	}

	if slices.ContainsFunc(s.Policy.Selectors, func(name string) bool { return !slices.Contains(selector.Names(), name) }) {
		return nil, errRefused
	}

	// FromWire reads a count of 0 as 1, which may overflow where 0 does not.
	var empty [][2]string
	for _, app := range s.Apps {
		for _, request := range app.Requests {
			if request.Count == 0 {
				empty = append(empty, [2]string{app.ID, request.ID})
			}
		}
	}
	c, err := cluster.FromWire(&s)
	if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok && empty != nil && strings.Contains(invalid.Faults[0].Detail, "2^63") {
		return nil, errNoOpinion
	}
	if err != nil {
		return nil, err
	}
	for _, ids := range empty {
		c.Requests[c.FindRequest(c.FindApp(ids[0]), ids[1])].Count = 0
	}
	return c, nil
}

// dropNulls removes null members, and reports false for any other null.
func dropNulls(tree any) bool {
	var inside []any
	switch tree := tree.(type) {
	case nil:
		return false
	case []any:
		inside = tree
	case map[string]any:
		maps.DeleteFunc(tree, func(_ string, value any) bool { return value == nil })
		inside = slices.Collect(maps.Values(tree))
	}
	return !slices.ContainsFunc(inside, func(value any) bool { return !dropNulls(value) })
}

func unmarshal(body []byte, into any) error {
	return json.Unmarshal(body, into, json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(wholeNumber), json.UnmarshalFunc(rfc3339), json.UnmarshalFromFunc(request),
	)))
}

var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9][0-9]{3}`)

func wholeNumber(text []byte, into *int64) error {
	if string(text) == "null" {
		return nil
	}
	if hugeExponent.Match(text) {
		return errNoOpinion
	}
	exact, ok := new(big.Rat).SetString(string(text))
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return errRefused
	}
	*into = exact.Num().Int64()
	return nil
}

var timeGrammar = regexp.MustCompile(`^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)? ?([Zz]|[-+]([01]\d|2[0-3]):?[0-5]\d)$`)

func rfc3339(value []byte, into *time.Time) error {
	var text *string
	if err := json.Unmarshal(value, &text); err != nil || text == nil {
		return err
	}
	if !timeGrammar.MatchString(*text) {
		return errRefused
	}
	rest := strings.ToUpper(strings.NewReplacer(" ", "", ":", "").Replace((*text)[11:]))
	parsed, err := time.Parse("2006-01-02150405Z0700", (*text)[:10]+rest)
	*into = parsed.Truncate(time.Microsecond)
	return err
}

func request(decoder *jsontext.Decoder, into *wire.Request) error {
	type fields wire.Request
	read := struct {
		fields
		ExecutionType any `json:"executionType"`
	}{fields: fields{Count: 1}}
	err := json.UnmarshalDecode(decoder, &read)
	if *into = wire.Request(read.fields); read.ExecutionType != nil {
		return errRefused
	}
	return err
}
