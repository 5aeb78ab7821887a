package preempt_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/wire"
)

// statement is something that a message says with numbers, and whether those bear it out.
// In its pattern N is a number, T a length of time and W a word.
type statement struct {
	pattern string
	holds   func(n []int64) bool
}

var statements = []statement{
	{`^queue W uses N W of a guaranteed N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`^queue W uses N W of a guaranteed N and a fair share of N;`, func(n []int64) bool { return n[0] > n[1] && n[0] > n[2] }},
	{`; queue W (?:uses|will use) N of N and (?:its queue W )?needs N (?:on|for) `, func(n []int64) bool { return n[0]+n[2] <= n[1] }},
	{`; queue W (?:uses|will use) N W of a (?:guaranteed|fair share of) N and (?:its queue W )?needs N (?:on|for) `, func(n []int64) bool { return n[0]+n[2] <= n[1] }},
	{`; queue W (?:uses|will use) N W of a (?:guaranteed|fair share of) N and `, func(n []int64) bool { return n[0] <= n[1] }},
	{`uses N W of a guaranteed N; other queues' demand leaves it N, so it gives back N;`, func(n []int64) bool { return n[3] > 0 && n[3] <= n[0]-max(n[1], n[2]) }},
	{`app W has priority N; app W has priority N and needs`, func(n []int64) bool { return n[0] < n[1] }},
	{`^in queue W, user "\w*" uses N W of an even part of N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`; user "\w*" uses N W of an even part of N and needs N (?:on|for) `, func(n []int64) bool { return n[0]+n[2] <= n[1] }},
	{`node runs N W and has only N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`has N W(?: \(\d+ of that claimed\))? of a max of N, and each container needs N`, func(n []int64) bool { return n[0]+n[2] > n[1] }},
	{`has N W(?: \(\d+ of that claimed\))?, and N more would pass its guarantee of N`, func(n []int64) bool { return n[0]+n[1] > n[2] }},
	{`has N W(?: \(\d+ of that claimed\))?, and N more would pass its (?:guarantee of \d+ and its )?fair share of N`, func(n []int64) bool { return n[0]+n[1] > n[2] }},
	{`has N W(?: \(\d+ of that claimed\))?, which is past its guarantee of N`, func(n []int64) bool { return n[0] > n[1] }},
	{`has N W(?: \(\d+ of that claimed\))?, which is past its (?:guarantee of \d+ and its fair share|guarantee|fair share) of N`, func(n []int64) bool { return n[0] > n[1] }},
	{`has N W(?: \(\d+ of that claimed\))? of a guaranteed N and asks for N more, but the partition has N free and lending limits keep N idle`,
		func(n []int64) bool { return n[0]+n[2] > n[1] && n[3]-n[2] < n[4] }},
	{`it has waited T of at most T, .*and takes its room in T at the latest`, func(n []int64) bool { return n[0] < n[1] && n[2] <= n[1] }},
	{`^queue W uses N W of a guaranteed N, but .* they tie up N;`, func(n []int64) bool { return n[0] <= n[1] && n[2] > n[1] }},
	{`^queue W uses N W of a guaranteed N \(its part of what queue W has; the N that it states holds only inside that family\);`, func(n []int64) bool { return n[0] > n[1] && n[2] > n[1] }},
	{`app W runs N containers and needs only N;`, func(n []int64) bool { return n[0] > n[1] }},
	{`limit W lets N more W start, and each container needs N;`, func(n []int64) bool { return n[0] < n[1] }},
	{`limit W lets N more W start, and each container needs N, with room already held for N;`, func(n []int64) bool { return n[0] < n[1]+n[2] }},
	{`round limit: N W is being preempted already, they would add N, and at most N may be`, func(n []int64) bool { return n[0]+n[1] > n[2] }},
	{`under budget W to at least N, and it allows N`, func(n []int64) bool { return n[0] > n[1] }},
	{`gang is N short of its minimum of N containers and asks for only N,`, func(n []int64) bool { return n[2] < n[0] && n[0] <= n[1] }},
}

var statementPatterns = func() (patterns []*regexp.Regexp) {
	expand := regexp.MustCompile(`\b[NTW]\b`)
	for _, s := range statements {
		patterns = append(patterns, regexp.MustCompile(expand.ReplaceAllStringFunc(s.pattern, func(name string) string {
			return map[string]string{"N": `(-?\d+)`, "T": `((?:\d+[hms])+)`, "W": `[\w-]+`}[name]
		})))
	}
	return patterns
}()

// checkNumbers holds every message to the statements that it makes, and returns which those are.
func (h *hearing) checkNumbers() (made []int) {
	var messages []string
	for _, e := range h.decision.Events {
		messages = append(messages, e.Message)
	}
	for _, u := range h.decision.Unserved {
		messages = append(messages, u.Message)
		h.require(u.Wait == nil || u.Wait.LossSeconds > u.Wait.AllowedSeconds, "%s/%s waits with %+v", u.App, u.Request, u.Wait)
		h.require(u.Reason != wire.OverShare || strings.Contains(u.Message, "would pass") || strings.Contains(u.Message, "which is past") ||
			strings.Contains(u.Message, "lending limits keep") || strings.Contains(u.Message, "no selector"), "%s/%s is over no share: %s", u.App, u.Request, u.Message)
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
			t.Fatalf("%s\n%s", h.faults[0], scriptOf(s))
		}
	})
	for i, s := range statements {
		if !seen[i] {
			t.Errorf("no message matched %q", s.pattern)
		}
	}
}
