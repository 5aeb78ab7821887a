package preempt_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

// statement is something that a message says with numbers, and whether those bear it out.
// In its pattern N is a number, T a length of time, W a word, U what a queue uses and E a container.
type statement struct {
	pattern string
	holds   func(n []int64) bool
}

var statements = []statement{
	{`^queue W uses N W of a guaranteed N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`^queue W uses N W of a guaranteed N and a fair share of N;`, func(n []int64) bool { return n[0] > n[1] && n[0] > n[2] }},
	{`; queue W (?:uses|will use) N W of a (?:guaranteed|fair share of) N and (?:its queue W )?needs N (?:on|for) `, func(n []int64) bool { return n[0]+n[2] <= n[1] }},
	{`; queue W (?:uses|will use) N W of a (?:guaranteed|fair share of) N and `, func(n []int64) bool { return n[0] <= n[1] }},
	{`uses N W of a guaranteed N; other queues' demand leaves it N, so it gives back N;`, func(n []int64) bool { return n[3] > 0 && n[3] <= n[0]-max(n[1], n[2]) }},
	{`app W has priority N; app W has priority N and needs`, func(n []int64) bool { return n[0] < n[1] }},
	{`^in queue W, user "\w*" uses N W of an even part of N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`; user "\w*" uses N W of an even part of N and needs N (?:on|for) `, func(n []int64) bool { return n[0]+n[2] <= n[1] }},
	{`node runs N W and has only N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`may use at most N W and U; E needs N, so it waits`, func(n []int64) bool { return n[1]+n[2] > n[0] }},
	{`is guaranteed N W and U; E needs N, so it waits for room to borrow`, func(n []int64) bool { return n[1]+n[2] > n[0] }},
	{`has a fair share of N W and U; E needs N, so it waits for room to borrow`, func(n []int64) bool { return n[1]+n[2] > n[0] }},
	{`(?:is guaranteed|has a fair share of) N W and U(?:; E needs N)?, so it waits`, func(n []int64) bool { return n[1]+n[2] > n[0] }},
	{`is guaranteed N W and U; E needs N, so it can take room only`, func(n []int64) bool { return n[1]+n[2] > n[0] }},
	{`is guaranteed N W and U; E needs N, but only N is free and lending limits keep N idle`, func(n []int64) bool { return n[1]+n[2] > n[0] && n[3]-n[2] < n[4] }},
	{`^queue W has priority N, below the N of`, func(n []int64) bool { return n[0] < n[1] }},
	{`it has waited T of at most T, .*and takes its room in T at the latest`, func(n []int64) bool { return n[0] < n[1] && n[2] <= n[1] }},
	{`^queue W uses N W of a guaranteed N, but .* they tie up N;`, func(n []int64) bool { return n[0] <= n[1] && n[2] > n[1] }},
	{`^queue W uses N W of a guaranteed N \(its part of what queue W has; the N that it states holds only inside that family\);`, func(n []int64) bool { return n[0] > n[1] && n[2] > n[1] }},
	{`app W runs N containers and needs only N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`limit W lets another N W start, and each container needs N;`, func(n []int64) bool { return n[0] < n[1] }},
	{`limit W lets another N W start, and each container needs N, with room already held for N;`, func(n []int64) bool { return n[0] < n[1]+n[2] }},
	{`round limit lets N W be preempted at once; N of that is in use, and room for this request would take N more`, func(n []int64) bool { return n[1]+n[2] > n[0] }},
	{`under budget W to at least N, and it allows N`, func(n []int64) bool { return n[0] > n[1] }},
	{`gang is N short of its minimum of N containers and asks for only N,`, func(n []int64) bool { return n[2] < n[0] && n[0] <= n[1] }},
}

var statementPatterns = func() (patterns []*regexp.Regexp) {
	expand := regexp.MustCompile(`\b[NTWUE]\b`)
	for _, s := range statements {
		patterns = append(patterns, regexp.MustCompile(expand.ReplaceAllStringFunc(s.pattern, func(name string) string {
			return map[string]string{"N": `(-?\d+)`, "T": `((?:\d+[hms])+)`, "W": `[\w-]+`,
				"U": `(?:uses|would use) (-?\d+)(?: with those|, counting \d+ about to start)?`, "E": `(?:this request|each container|the next)`}[name]
		})))
	}
	return patterns
}()

var jargon = regexp.MustCompile(`\b(claim|victim|governed|chain)`)

// checkNumbers holds every message to the statements that it makes, and returns which those are.
func (h *hearing) checkNumbers() (made []int) {
	var messages []string
	for _, e := range h.decision.Events {
		messages = append(messages, e.Message)
	}
	for _, u := range h.decision.Unserved {
		messages = append(messages, u.Message)
		h.require(u.Wait == nil || u.Wait.LossSeconds > u.Wait.AllowedSeconds, "%s/%s waits with %+v", u.App, u.Request, u.Wait)
		h.require(u.Reason != wire.OverShare || strings.Contains(u.Message, "waits for room to borrow") || strings.Contains(u.Message, "lending limits keep"),
			"%s/%s is over no share: %s", u.App, u.Request, u.Message)
		h.require(!jargon.MatchString(u.Message), "%s/%s is not in its owner's words: %s", u.App, u.Request, u.Message)
	}
	for _, message := range messages {
		for i, pattern := range statementPatterns {
			for _, match := range pattern.FindAllStringSubmatch(message, -1) {
				var numbers []int64
				for _, text := range match[1:] {
					number, err := strconv.ParseInt(text, 10, 64)
					if length, notTime := time.ParseDuration(text); err != nil && notTime == nil {
						number = int64(length)
					}
					numbers = append(numbers, number)
				}
				h.require(statements[i].holds(numbers), "the numbers in %q contradict it: %s", match[0], message)
				made = append(made, i)
			}
		}
	}
	return made
}

func TestTheNumbersInEachMessageSupportIt(t *testing.T) {
	seen := map[int]bool{}
	forRandomCases(t, 2500, func(t *rapid.T) {
		d := dice{t}
		s := d.smallContendedCluster(slices.Concat(claimChains, fifoChains), 1)
		if d.oneIn(10) {
			s.Nodes[0].Capacity["gpu"] /= 2
		}
		h := &hearing{model: modelOf(s), decision: decideOnce(t, s)}
		for _, i := range h.checkNumbers() {
			seen[i] = true
		}
		if h.faults != nil {
			t.Fatalf("%s\n%s", h.faults[0], script.Of(s))
		}
	})
	for i, s := range statements {
		if !seen[i] {
			t.Errorf("no message matched %q", s.pattern)
		}
	}
}
