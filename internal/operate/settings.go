package operate

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/preemptd/preemptd/internal/cluster"
	"github.com/preemptd/preemptd/internal/decode"
	"github.com/preemptd/preemptd/wire"
)

// setting is one field of a policy, spelt as on the command line.
type setting struct{ name, value string }

// settingsOf lists the fields that a wire.Policy or a wire.PolicyPatch sets.
func settingsOf[P wire.Policy | wire.PolicyPatch](policy P) []setting {
	var settings []setting
	for field, value := range reflect.ValueOf(policy).Fields() {
		if kind := value.Kind(); (kind == reflect.Pointer || kind == reflect.Slice) && value.IsNil() {
			continue
		}
		text := fmt.Sprint(reflect.Indirect(value).Interface())
		if list, isList := value.Interface().([]string); isList {
			text = strings.Join(list, ",")
		}
		settings = append(settings, setting{jsonName(field), text})
	}
	return settings
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// spell writes a patch as ParseSettings reads it.
func spell(patch wire.PolicyPatch) []string {
	var words []string
	for _, s := range settingsOf(patch) {
		words = append(words, s.name+"="+s.value)
	}
	return words
}

// ParseSettings reads words such as grace=2m and selectors=fit,balance.
func ParseSettings(words []string) (wire.PolicyPatch, error) {
	kinds := map[string]reflect.Kind{}
	for field := range reflect.TypeFor[wire.Policy]().Fields() {
		kinds[jsonName(field)] = field.Type.Kind()
	}
	fields := map[string]any{}
	for _, word := range words {
		name, text, found := strings.Cut(word, "=")
		if !found {
			return wire.PolicyPatch{}, fmt.Errorf("write a setting as FIELD=VALUE, such as grace=2m, not %q", word)
		}
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		if _, repeated := fields[name]; repeated {
			return wire.PolicyPatch{}, fmt.Errorf("%q is set twice", name)
		}
		fields[name] = settingValue(kinds[name], text)
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return wire.PolicyPatch{}, err
	}
	patch, err := decode.Policy(body, "")
	if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok {
		err = nil
		for _, fault := range invalid.Faults {
			err = errors.Join(err, fmt.Errorf("%s: %s", strings.TrimPrefix(fault.Pointer, "/"), fault.Detail))
		}
	}
	return patch, err
}

// settingValue leaves what does not fit its kind as text, for decode.Policy to refuse.
func settingValue(kind reflect.Kind, text string) any {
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
