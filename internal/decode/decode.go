// Package decode reads request bodies.
package decode

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/internal/cluster"
	"github.com/preemptd/preemptd/wire"
)

// SyntaxError says that a body is not JSON.
type SyntaxError struct {
	// Line and Column count from 1.
	Line, Column int
	Detail       string
}

func (e *SyntaxError) Error() string { return e.Detail }

// Snapshot reads the body of POST /decide. The Cluster points into body, which must not change afterwards.
func Snapshot(body []byte) (*cluster.Cluster, error) {
	var s wire.Snapshot
	if err := Strict(body, &s); err != nil {
		return nil, err
	}
	return cluster.FromWire(&s)
}

// ClusterName returns the name that Snapshot will find, if it accepts body.
func ClusterName(body []byte) (string, bool) {
	var s struct {
		Cluster string `json:"cluster"`
	}
	err := json.Unmarshal(body, &s)
	return s.Cluster, err == nil && s.Cluster != ""
}

// Policy reads and validates a policy. Pointers in its faults start with pointerPrefix.
func Policy(body []byte, pointerPrefix string) (wire.PolicyPatch, error) {
	var patch wire.PolicyPatch
	if err := Strict(body, &patch); err != nil {
		return patch, err
	}
	var faults cluster.Faults
	faults.CheckPolicy(pointerPrefix, &patch)
	return patch, faults.Err()
}

// Strict reads a small body into the struct that into points to.
func Strict(body []byte, into any) error {
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), into, json.RejectUnknownMembers(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return &cluster.InvalidError{Faults: []wire.Fault{{Pointer: string(semantic.JSONPointer), Detail: err.Error()}}}
	}
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &SyntaxError{Detail: err.Error()}
	}
	return err
}
