package job

import (
	"io"
	"testing"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

func TestOnlyTheServicesOwnRefusalEndsTheTries(t *testing.T) {
	refusal := func(kind string, status int) error {
		return &client.Error{Problem: wire.Problem{Type: kind, Status: status}}
	}
	for name, c := range map[string]struct {
		first error
		tries int
	}{
		"a broken connection":       {io.ErrUnexpectedEOF, 2},
		"a proxy with no replica":   {refusal("", 404), 2},
		"the service is overloaded": {refusal("about:blank", 429), 2},
		"the service has failed":    {refusal("about:blank", 500), 2},
		"the service refuses":       {refusal("about:blank", 403), 1},
	} {
		tries := 0
		err := (&Job{Log: io.Discard}).persist(t.Context(), "ask", func() error {
			if tries++; tries == 1 {
				return c.first
			}
			return nil
		})
		if tries != c.tries || (err == nil) != (c.tries == 2) {
			t.Errorf("%s: %d tries end with %v, want %d", name, tries, err, c.tries)
		}
	}
}
