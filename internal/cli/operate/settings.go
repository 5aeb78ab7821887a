package operate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

// spell writes a patch as ParseSettings reads it.
func spell(patch wire.PolicyPatch) string {
	var words []string
	for _, s := range setting.Of(patch) {
		words = append(words, s.Name+"="+s.Value)
	}
	return strings.Join(words, " ")
}

// ParseSettings reads words such as grace=2m and selectors=fit,balance.
func ParseSettings(words []string) (wire.PolicyPatch, error) {
	values := map[string]string{}
	for _, word := range words {
		name, text, found := strings.Cut(word, "=")
		if !found {
			return wire.PolicyPatch{}, fmt.Errorf("write a setting as FIELD=VALUE, such as grace=2m, not %q", word)
		}
		name = strings.TrimSpace(name)
		if _, repeated := values[name]; repeated {
			return wire.PolicyPatch{}, fmt.Errorf("%q is set twice", name)
		}
		values[name] = strings.TrimSpace(text)
	}
	patch, err := setting.Parse(values)
	if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok {
		err = nil
		for _, fault := range invalid.Faults {
			err = errors.Join(err, fmt.Errorf("%s: %s", strings.TrimPrefix(fault.Pointer, "/"), fault.Detail))
		}
	}
	return patch, err
}
