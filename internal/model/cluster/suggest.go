package cluster

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxEffort bounds the letters compared for all the suggestions of one body.
const maxEffort = 10_000_000

// Suggest returns `; did you mean "x"?` for the known name that is nearest to
// written, or "" if none is near. Case does not count as a difference.
func (f *Faults) Suggest(written string, known []string) string {
	if len(written) > MaxText {
		return ""
	}
	written = strings.ToLower(written)
	best, tooFar := "", min(len(written), 2+min(len(written)/4, 2))
	for _, name := range known {
		if f.effort++; f.effort > maxEffort {
			return ""
		}
		if max(len(name)-len(written), len(written)-len(name)) >= tooFar {
			continue
		}
		f.effort += len(name) * len(written)
		if distance := levenshtein.ComputeDistance(written, strings.ToLower(name)); distance < tooFar {
			best, tooFar = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + Quote(best) + "?"
}
