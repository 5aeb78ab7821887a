// Package encode writes replies.
package encode

import (
	"encoding/json"

	"github.com/preemptd/preemptd/wire"
)

// Decision appends d to dst as JSON.
func Decision(dst []byte, d *wire.Decision) []byte {
	text, err := json.Marshal(d)
	if err != nil {
		panic(err)
	}
	return append(dst, text...)
}
