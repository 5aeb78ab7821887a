// Package preemptd holds the description of the HTTP API. The Go client is in
// package client, and the program in cmd/preemptd.
package preemptd

import _ "embed" // for go:embed

// OpenAPI is openapi.yaml, as GET /openapi.yaml serves it.
//
//go:embed openapi.yaml
var OpenAPI []byte
