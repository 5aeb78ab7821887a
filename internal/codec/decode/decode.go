// Package decode reads request bodies: strict JSON, in which a null is the same
// as an absent member. A body may start with a UTF-8 byte-order mark.
//
// An error is a *SyntaxError, a *cluster.InvalidError or a *cluster.LimitError.
// Reading stops at a limit, or at cluster.MaxFaults faults, whatever follows.
package decode

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// The limits of any body, besides those in package cluster.
const (
	// MaxNesting is how deep objects and lists may lie.
	MaxNesting = 32
	// MaxItems bounds each list of a policy, or of a body that Strict reads.
	MaxItems = 10_000
)

// SyntaxError says that a body is not JSON.
type SyntaxError struct {
	// Line and Column count from 1. Columns are characters.
	Line, Column int
	Detail       string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Detail)
}

// Snapshot reads the body of POST /decide.
//
// The Cluster's ids and labels point into body. It must never change or be
// reused afterwards, and an id that is kept keeps all of it in memory.
func Snapshot(body []byte) (*cluster.Cluster, error) {
	// A container is two objects, and at the least this long.
	const smallest = len(`{"id":"c","resources":{}},`)
	draft := cluster.NewDraft(min(bytes.Count(body, []byte("{"))/2, len(body)/smallest))
	draft.Selectors = selector.Names()
	r := snapshotReader{scanner: newScanner(body, &draft.Faults), draft: draft}
	r.snapshot()
	if r.end(); r.syntax != nil {
		return nil, r.syntax
	}
	return draft.Build()
}

// Policy reads and validates a policy.
func Policy(body []byte) (wire.PolicyPatch, error) {
	var patch wire.PolicyPatch
	if err := Strict(body, &patch); err != nil {
		return wire.PolicyPatch{}, err
	}
	return patch, nil
}

// Strict reads a small body into the struct that into points to, by its json
// tags. It refuses unknown fields, text and times that a snapshot could not hold,
// and an invalid wire.PolicyPatch. Absent fields are left as they were.
func Strict(body []byte, into any) error {
	s := newScanner(body, &cluster.Faults{Selectors: selector.Names()})
	s.value(reflect.ValueOf(into).Elem())
	if s.end(); s.syntax != nil {
		return s.syntax
	}
	return s.faults.Err()
}
