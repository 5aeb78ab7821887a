package file

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/preemptd/preemptd/wire"
)

// booleans include YAML 1.1's words, which are safe where only a boolean can stand.
var booleans = map[string]string{"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}

func (c *converter) scalar(node *yaml.Node, want reflect.Type) error {
	tag := node.ShortTag()
	numeric := want.Kind() == reflect.Float64 || want.Kind() == reflect.Int64 && want != reflect.TypeFor[wire.Duration]()
	switch {
	case tag == "!!null":
		c.raw("null")
	case want.Kind() == reflect.Bool && (node.Style == 0 || tag == "!!bool") && booleans[strings.ToLower(node.Value)] != "":
		c.raw(booleans[strings.ToLower(node.Value)])
	case numeric && (tag == "!!int" || tag == "!!float"):
		return c.number(node)
	default:
		return c.quote(node.Value)
	}
	return nil
}

var decimal = regexp.MustCompile(`^(?:\+|(-))?(0*)([0-9]*)(?:\.([0-9]*))?([eE][-+]?[0-9]+)?$`)

// number respells a number for JSON as text, so that nothing is rounded on the way.
func (c *converter) number(node *yaml.Node) error {
	text := strings.ReplaceAll(node.Value, "_", "")
	parts := decimal.FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(text, "0123456789") {
		value, err := strconv.ParseInt(text, 0, 64)
		if err != nil {
			return c.quote(node.Value)
		}
		c.raw(strconv.FormatInt(value, 10))
		return nil
	}
	sign, zeros, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4], parts[5]
	if zeros != "" && len(whole) > 1 && node.ShortTag() == "!!int" {
		return fmt.Errorf("line %d: %s is octal in YAML 1.1 and decimal in YAML 1.2; write it with no leading zero", node.Line, node.Value)
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	c.raw(sign + cmp.Or(whole, "0") + fraction + exponent)
	return nil
}
