package store

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// digestOfWaits tells retention which rounds to keep although they order nothing: those in which it changes.
// They are where another policy would first have acted, so a week of them replays much as all its rounds would.
// Requests that only time holds back count one by one. The rest are too many, and are sampled once an hour.
func digestOfWaits(d *wire.Decision) []byte {
	digest, waiting := sha256.New(), len(d.Unserved) > 0
	for i := range d.Unserved {
		if u := &d.Unserved[i]; u.Wait != nil || !u.Until.IsZero() {
			fmt.Fprintln(digest, u.App, u.Request, u.Reason, u.Count)
		}
	}
	for i := range d.Claims {
		if c := &d.Claims[i]; c.Gathering {
			fmt.Fprintln(digest, c.App, c.Request)
			waiting = true
		}
	}
	if !waiting {
		return nil
	}
	fmt.Fprint(digest, d.Time.Truncate(time.Hour).Unix())
	return digest.Sum(nil)
}
