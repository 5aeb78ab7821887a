package decode

import (
	"encoding/binary"
	"reflect"
	"strings"
)

// schema is the fields of a struct, of which there may be 64.
type schema struct {
	names  []string
	fields []reflect.StructField
	keys   []keyPattern
	// excluded explains why a field that a caller may expect is not there.
	excluded map[string]string
}

func schemaOf(structure reflect.Type) *schema {
	of := new(schema)
	for _, field := range reflect.VisibleFields(structure) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			of.names, of.fields = append(of.names, name), append(of.fields, field)
			of.keys = append(of.keys, patternOf(name))
		}
	}
	return of
}

// FieldTypes gives the type of each field of a struct, by its name in JSON.
func FieldTypes(structure reflect.Type) map[string]reflect.Type {
	of := schemaOf(structure)
	types := make(map[string]reflect.Type, len(of.names))
	for i, name := range of.names {
		types[name] = of.fields[i].Type
	}
	return types
}

// keyPattern is a key as programs write it, `"name":`, as two words of memory.
type keyPattern struct {
	want, mask [2]uint64
	length     int
}

func patternOf(name string) keyPattern {
	var want, mask [16]byte
	key := `"` + name + `":`
	if len(key) > len(want) {
		return keyPattern{want: [2]uint64{1}} // Nothing matches, as the mask is empty.
	}
	for i := range copy(want[:], key) {
		mask[i] = 0xff
	}
	return keyPattern{words(want[:]), words(mask[:]), len(key)}
}

func words(text []byte) [2]uint64 {
	return [2]uint64{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])}
}

// match is a shortcut: the field whose plainly written key starts text, or -1.
func (of *schema) match(text []byte) int {
	if len(text) < 16 {
		return -1
	}
	first, second := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
	for i := range of.keys {
		if key := &of.keys[i]; first&key.mask[0] == key.want[0] && second&key.mask[1] == key.want[1] {
			return i
		}
	}
	return -1
}
