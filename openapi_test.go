package preemptd_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/preemptd/preemptd"
	"github.com/preemptd/preemptd/wire"
)

// Every field of the wire types is described, and nothing else is. Replies are
// checked in internal/api; this also reaches the fields that no test reply has.
func TestSchemasHaveTheFieldsOfTheWireTypes(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromData(preemptd.OpenAPI)
	if err != nil {
		t.Fatal(err)
	}
	if err := spec.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]any{
		"Snapshot": wire.Snapshot{}, "Replay": wire.Replay{}, "ReplayRequest": wire.ReplayRequest{},
		"Heartbeat": wire.Heartbeat{}, "Outcome": wire.Outcome{}, "Checkpoint": wire.Checkpoint{},
		"Saving": wire.Saving{}, "RestoreFailure": wire.RestoreFailure{},
		"TokenRequest": wire.TokenRequest{}, "IssuedToken": wire.IssuedToken{}, "Identity": wire.Identity{}, "Problem": wire.Problem{},
		"Report": wire.Report{}, "Waiting": wire.Waiting{}, "OverridesEdit": wire.OverridesEdit{},
		"Cost": wire.Cost{}, "Usage": wire.Usage{}, "Name": wire.Name{}, "ShadowPreemptionPage": wire.Page[wire.ShadowPreemption]{},
		"ClusterPage": wire.Page[wire.ClusterSummary]{}, "DecisionPage": wire.Page[wire.DecisionSummary]{},
		"PreemptionPage": wire.Page[wire.Preemption]{}, "ClaimPage": wire.Page[wire.ClaimRecord]{},
		"CheckpointPage": wire.Page[wire.CheckpointRecord]{}, "PolicyChangePage": wire.Page[wire.PolicyChange]{},
	} {
		compareSchema(t, name, reflect.TypeOf(value), spec.Components.Schemas[name].Value)
	}
}

func compareSchema(t *testing.T, place string, goType reflect.Type, schema *openapi3.Schema) {
	t.Helper()
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	want := jsonType(goType)
	if len(schema.AllOf) == 0 && !schema.Type.Is(want) {
		t.Errorf("%s is described as %v, but is %s", place, schema.Type, want)
		return
	}
	switch {
	case want == "array":
		compareSchema(t, place+"[]", goType.Elem(), schema.Items.Value)
	case goType.Kind() == reflect.Map:
		compareSchema(t, place+"{}", goType.Elem(), schema.AdditionalProperties.Schema.Value)
	case want == "object":
		compareFields(t, place, goType, schema)
	}
}

// Stored decisions are served as they were written, so the fields after these cannot be promised.
var lastInEveryRelease = map[reflect.Type]string{reflect.TypeFor[wire.Policy](): "ObserveOnly", reflect.TypeFor[wire.Wait](): "Urgency"}

func compareFields(t *testing.T, place string, goType reflect.Type, schema *openapi3.Schema) {
	t.Helper()
	described, required := openapi3.Schemas{}, slices.Clone(schema.Required)
	maps.Copy(described, schema.Properties)
	for _, part := range schema.AllOf {
		maps.Copy(described, part.Value.Properties)
		required = append(required, part.Value.Required...)
	}
	for _, field := range reflect.VisibleFields(goType) {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property, ok := described[name]
		if !ok {
			t.Errorf("%s.%s is not described", place, name)
			continue
		}
		delete(described, name)
		if last, ok := goType.FieldByName(lastInEveryRelease[goType]); ok && field.Index[0] > last.Index[0] {
			if slices.Contains(required, name) {
				t.Errorf("%s.%s is required, but a released decision lacks it", place, name)
			}
		} else if options == "" && !slices.Contains(required, name) {
			t.Errorf("%s.%s is always written, but is not required", place, name)
		}
		compareSchema(t, place+"."+name, field.Type, property.Value)
	}
	for name := range described {
		t.Errorf("%s.%s is described, but does not exist", place, name)
	}
}

func jsonType(goType reflect.Type) string {
	if _, isText := goType.MethodByName("MarshalText"); isText {
		return "string"
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}[goType.Kind()]
}
