package file

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/wire"
)

const (
	// maxYAMLBytes is lower than the limit for JSON, as a parsed tree is over 20 times its text.
	maxYAMLBytes = 32 << 20
	// maxAliased is how many values aliases may add to those that are written out.
	maxAliased = 2_000_000
)

// yamlToJSON respells a file, keeping each value on its line so that faults
// in the JSON can be placed in the YAML. A scalar is read as the type that its
// field has: the id 007 and the label 1.10 stay the text that was typed.
func (f format) yamlToJSON(text []byte) ([]byte, error) {
	if len(text) > maxYAMLBytes {
		return nil, fmt.Errorf("is past the limit of %d MB for YAML; JSON may be %d MB", maxYAMLBytes>>20, maxFileBytes>>20)
	}
	root, err := f.onlyDocument(text)
	if err != nil {
		return nil, err
	}
	c := converter{format: f, line: 1, budget: len(text) + maxAliased, fields: make(map[reflect.Type]map[string]reflect.Type)}
	c.value(root, f.holds)
	return c.out, c.err
}

// onlyDocument passes over empty documents, such as a final "---" makes.
func (f format) onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, f.empty()
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("is not valid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), likelyCause(text))
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here, and a file holds one %s", document.Line, f.noun)
		default:
			root = document.Content[0]
		}
	}
}

// likelyCause points at the first trace of an editor or of pasting, which the
// parser's own message does not name and which may be hard to see.
func likelyCause(text []byte) string {
	number := 0
	for line := range bytes.Lines(text) {
		switch number++; {
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return fmt.Sprintf("; line %d is indented with a tab, and YAML needs spaces", number)
		case bytes.ContainsRune(line, '\u00a0'):
			return fmt.Sprintf("; line %d has a no-break space (U+00A0), which is not a space to YAML", number)
		case bytes.HasPrefix(line, []byte("```")):
			return fmt.Sprintf("; line %d is a Markdown fence", number)
		}
	}
	return ""
}

type converter struct {
	format
	out []byte
	// line is the one that out has reached.
	line int
	// budget is how many more values may be visited.
	budget int
	fields map[reflect.Type]map[string]reflect.Type
	// err is the first failure. After it every value is null, so that the walk soon ends.
	err error
}

func (c *converter) fail(line int, format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
	}
}

func (c *converter) moveTo(line int) {
	for ; c.line < line; c.line++ {
		c.out = append(c.out, '\n')
	}
}

func (c *converter) raw(text string) { c.out = append(c.out, text...) }

func (c *converter) quote(text string) (err error) {
	c.out, err = jsontext.AppendQuote(c.out, text)
	return err
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!map", "!!seq", "!!merge"}

// visit follows an alias, and pays for the value.
func (c *converter) visit(node *yaml.Node) *yaml.Node {
	if c.budget--; c.budget < 0 || len(c.out) > maxFileBytes {
		c.fail(c.line, "aliases expand past the limit of %d values or %d MB", maxAliased, maxFileBytes>>20)
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if !slices.Contains(standardTags, node.ShortTag()) {
		c.fail(node.Line, "the tag %s is not supported", node.Tag)
	}
	if c.err != nil {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	return node
}

// value goes only as deep as the type does, so it ends even if an anchor holds
// its own alias. What does not match is left for the decoder to refuse.
func (c *converter) value(node *yaml.Node, want reflect.Type) {
	c.moveTo(node.Line)
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch node = c.visit(node); {
	case node.Kind == yaml.ScalarNode:
		c.err = cmp.Or(c.err, c.scalar(node, want))
	case node.Kind == yaml.SequenceNode && want.Kind() == reflect.Slice:
		c.list(node, want.Elem())
	case node.Kind == yaml.SequenceNode:
		c.raw("[]")
	case want.Kind() == reflect.Map || want.Kind() == reflect.Struct:
		c.object(node, want)
	default:
		c.raw("{}")
	}
}

func (c *converter) list(node *yaml.Node, element reflect.Type) {
	c.raw("[")
	for i, item := range node.Content {
		if i > 0 {
			c.raw(",")
		}
		c.value(item, element)
	}
	c.raw("]")
}

func (c *converter) object(node *yaml.Node, want reflect.Type) {
	members := c.members(node, 0)
	if want == c.holds {
		// As in a Compose file, these are a place for anchors.
		members = slices.DeleteFunc(members, func(m member) bool { return strings.HasPrefix(m.key, "x-") })
	}
	c.raw("{")
	for i, m := range members {
		if c.err != nil {
			return
		}
		if i > 0 {
			c.raw(",")
		}
		c.moveTo(m.line)
		c.err = c.quote(m.key)
		c.raw(":")
		// In a configuration, "kube-system:" with nothing after it is an entry, and to drop it would be to guess.
		if want.Kind() == reflect.Map && want.Elem().Kind() == reflect.String && c.holds != reflect.TypeFor[wire.Snapshot]() && m.value.ShortTag() == "!!null" {
			c.raw(`""`)
			continue
		}
		c.value(m.value, c.memberType(want, m.key))
	}
	c.raw("}")
}

func (c *converter) memberType(of reflect.Type, key string) reflect.Type {
	if of.Kind() == reflect.Map {
		return of.Elem()
	}
	if c.fields[of] == nil {
		c.fields[of] = decode.FieldTypes(of)
	}
	if field, known := c.fields[of][key]; known {
		return field
	}
	return reflect.TypeFor[string]()
}

type member struct {
	key   string
	value *yaml.Node
	line  int
}

// members lists a mapping with its merges made. Its own keys win, and then those
// of earlier merges. A key that is written twice stays, to be refused.
func (c *converter) members(mapping *yaml.Node, depth int) []member {
	if depth > decode.MaxNesting {
		c.fail(mapping.Line, "merges are past the limit of %d levels of nesting", decode.MaxNesting)
	}
	var members, merges []member
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key := c.visit(pair[0]); {
		case key.Kind != yaml.ScalarNode:
			c.fail(pair[0].Line, "a key must be text")
		case key.ShortTag() != "!!merge":
			members = append(members, member{key.Value, pair[1], pair[0].Line})
		case pair[1].Kind == yaml.SequenceNode:
			for _, source := range pair[1].Content {
				merges = append(merges, member{value: source, line: pair[0].Line})
			}
		default:
			merges = append(merges, member{value: pair[1], line: pair[0].Line})
		}
	}
	taken, marked := make(map[string]bool), 0
	for _, merge := range merges {
		source := c.visit(merge.value)
		if source.Kind != yaml.MappingNode {
			c.fail(merge.line, "<< must be followed by a mapping or a list of them")
			break
		}
		for ; marked < len(members); marked++ {
			taken[members[marked].key] = true
		}
		for _, m := range c.members(source, depth+1) {
			if !taken[m.key] {
				members = append(members, member{m.key, m.value, merge.line})
			}
		}
	}
	slices.SortStableFunc(members, func(a, b member) int { return a.line - b.line })
	return members
}
