// Package setting spells the fields of a policy as people type them, on the
// command line and in the console's form.
package setting

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/wire"
)

// Setting is one field of a policy. The items of a list are parted by commas.
type Setting struct{ Name, Value string }

// Names lists every field of a policy.
func Names() []string {
	var names []string
	for field := range reflect.TypeFor[wire.Policy]().Fields() {
		names = append(names, nameOf(field))
	}
	return names
}

// Of lists the fields that policy sets.
func Of[P wire.Policy | wire.PolicyPatch](policy P) []Setting {
	var settings []Setting
	for field, value := range reflect.ValueOf(policy).Fields() {
		if kind := value.Kind(); (kind == reflect.Pointer || kind == reflect.Slice) && value.IsNil() {
			continue
		}
		text := fmt.Sprint(reflect.Indirect(value).Interface())
		if list, isList := value.Interface().([]string); isList {
			text = strings.Join(list, ",")
		}
		settings = append(settings, Setting{nameOf(field), text})
	}
	return settings
}

// Find returns the value of the named setting, and whether it is there.
func Find(settings []Setting, name string) (string, bool) {
	for _, s := range settings {
		if s.Name == name {
			return s.Value, true
		}
	}
	return "", false
}

// Adaptive says what the value of a setting means while nobody states it.
func Adaptive(name, value string) string {
	if name == "maxWait" {
		return "follows the cluster, up to " + value
	}
	return "follows the cluster, now " + value
}

func nameOf(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// Parse reads values by their names. Its errors are those of decode.Policy.
func Parse(values map[string]string) (wire.PolicyPatch, error) {
	types := decode.FieldTypes(reflect.TypeFor[wire.Policy]())
	fields := make(map[string]any, len(values))
	for name, text := range values {
		fields[name] = text
		if want, known := types[name]; known {
			fields[name] = typed(want.Kind(), text)
		}
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return wire.PolicyPatch{}, err
	}
	return decode.Policy(body)
}

// typed leaves what does not fit its kind as text, for the decoder to refuse.
func typed(kind reflect.Kind, text string) any {
	switch kind {
	case reflect.Slice:
		list := []string{}
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				list = append(list, item)
			}
		}
		return list
	case reflect.Bool, reflect.Float64:
		if strings.HasPrefix(text, ".") {
			text = "0" + text
		}
		if literal := json.RawMessage(strings.ToLower(text)); json.Valid(literal) && string(literal) != "null" {
			return literal
		}
	}
	return text
}
