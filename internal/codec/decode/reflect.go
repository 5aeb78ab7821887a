package decode

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// value reads into a Go value by reflection, so that a small body has the same
// spellings and faults as a snapshot. Nothing that it stores points into the body.
func (s *scanner) value(into reflect.Value) {
	switch target := into.Addr().Interface().(type) {
	case *wire.Duration:
		*target = s.duration()
	case *time.Time:
		instant := s.instant()
		s.faults.CheckInstant(s.pointer(), instant)
		*target = instant.Time()
	case *wire.PolicyPatch:
		s.structure(into)
		s.faults.CheckPolicy(s.pointer(), target)
	default:
		s.valueByKind(into)
	}
}

func (s *scanner) valueByKind(into reflect.Value) {
	switch into.Kind() {
	case reflect.Bool:
		into.SetBool(s.boolean())
	case reflect.Int, reflect.Int64:
		into.SetInt(s.integer())
	case reflect.Float64:
		into.SetFloat(s.float())
	case reflect.String:
		into.SetString(s.checkedCopy(s.text()))
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		s.value(into.Elem())
	case reflect.Struct:
		s.structure(into)
	case reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), 0, 0))
		for i := range s.items() {
			if i == MaxItems {
				s.faults.Exceed(s.pointer(), MaxItems, "items")
			}
			into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
			s.value(into.Index(i))
		}
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for key := range s.entries(MaxItems, "entries") {
			entry := reflect.New(into.Type().Elem()).Elem()
			s.value(entry)
			into.SetMapIndex(reflect.ValueOf(s.checkedCopy(key)), entry)
		}
	default:
		panic("decode: cannot read into " + into.Type().String())
	}
}

func (s *scanner) structure(into reflect.Value) {
	of := schemaOf(into.Type())
	for name := range s.fields(of) {
		s.value(into.FieldByIndex(of.fields[slices.Index(of.names, name)].Index))
	}
}

func (s *scanner) checkedCopy(text string) string {
	s.faults.CheckText(s.pointer(), text)
	return strings.Clone(text[:min(len(text), cluster.MaxText)])
}
