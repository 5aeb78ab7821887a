package memory_test

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
)

// filled has one entry in each list, and the same time wherever one can be.
func filled(at cluster.Instant) (m memory.Memory) {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[cluster.Instant]():
			v.SetInt(int64(at))
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		}
	}
	fill(reflect.ValueOf(&m).Elem())
	return m
}

func TestRetimedMovesEveryTimeAndLeavesTheOriginal(t *testing.T) {
	was := filled(7)
	moved := was.Retimed(func(at cluster.Instant) cluster.Instant { return at + 1 })
	if diff := cmp.Diff([]memory.Memory{filled(7), filled(8)}, []memory.Memory{was, moved}); diff != "" {
		t.Error(diff)
	}
}
