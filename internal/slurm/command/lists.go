package command

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// maxHosts is a snapshot's limit on nodes.
const maxHosts = 200_000

// Hosts expands a list such as "login,r[1-2]n[08-10,15]". What is not well formed is taken as a name.
func Hosts(list string) []string {
	var hosts []string
	for entry := range splitOutside(list, '[', ']') {
		if hosts = expand(hosts, "", entry); len(hosts) >= maxHosts {
			break
		}
	}
	return hosts
}

func expand(hosts []string, prefix, pattern string) []string {
	before, rest, opened := strings.Cut(pattern, "[")
	ranges, after, closed := strings.Cut(rest, "]")
	if !opened || !closed {
		return append(hosts, prefix+pattern)
	}
	had := len(hosts)
	for number, width := range Numbers(ranges) {
		hosts = expand(hosts, fmt.Sprintf("%s%s%0*d", prefix, before, width, number), after)
		if len(hosts) >= maxHosts {
			break
		}
	}
	if len(hosts) == had {
		return append(hosts, prefix+pattern)
	}
	return hosts
}

// Numbers yields those of a list such as "1,04-10:2%3", each with the width in
// which it is written. It stops at anything else.
func Numbers(list string) iter.Seq2[int64, int] {
	return func(yield func(int64, int) bool) {
		ranges, _, _ := strings.Cut(list, "%")
		for entry := range strings.SplitSeq(ranges, ",") {
			span, stepText, stepped := strings.Cut(entry, ":")
			firstText, lastText, ranged := strings.Cut(span, "-")
			if !stepped {
				stepText = "1"
			}
			if !ranged {
				lastText = firstText
			}
			first, firstErr := strconv.ParseUint(firstText, 10, 32)
			last, lastErr := strconv.ParseUint(lastText, 10, 32)
			step, stepErr := strconv.ParseUint(stepText, 10, 32)
			if firstErr != nil || lastErr != nil || stepErr != nil || step == 0 {
				return
			}
			for number := first; number <= last; number += step {
				if !yield(int64(number), len(firstText)) {
					return
				}
			}
		}
	}
}

// splitOutside yields what lies between the commas that are not inside brackets.
func splitOutside(list string, opening, closing byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		inside, start := false, 0
		for i := 0; i <= len(list); i++ {
			if i < len(list) && (list[i] != ',' || inside) {
				inside = list[i] == opening || inside && list[i] != closing
				continue
			}
			if i > start && !yield(list[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

// Resource is an entry of one of Slurm's lists of resources.
type Resource struct {
	Name, Type string
	Count      int64
	// Generic marks one that was spelt with "gres".
	Generic bool
}

// maxCount keeps every sum of a snapshot within its limit, whatever a job asks for.
const maxCount = 1 << 40

// Resources yields the entries of any of Slurm's spellings: "gpu:a100:2(IDX:0,3)",
// "gres:gpu:2", "gres/gpu=2", "mem=4G" and "tool". Memory is in megabytes.
func Resources(list string) iter.Seq[Resource] {
	return func(yield func(Resource) bool) {
		for entry := range splitOutside(list, '(', ')') {
			entry, detail, _ := strings.Cut(entry, "(")
			r := Resource{Count: 1, Generic: strings.HasPrefix(entry, "gres:") || strings.HasPrefix(entry, "gres/")}
			if r.Generic {
				entry = entry[len("gres:"):]
			}
			if count, counted := strings.CutPrefix(strings.TrimSuffix(detail, ")"), "CNT:"); counted {
				r.Count, _ = parseCount(count, false)
			} else if cut := strings.LastIndexAny(entry, ":="); cut >= 0 {
				if count, ok := parseCount(entry[cut+1:], entry[:cut] == "mem"); ok {
					entry, r.Count = entry[:cut], count
				}
			}
			r.Name, r.Type, _ = strings.Cut(entry, ":")
			if r.Name != "" && !strings.Contains(r.Type, "no_consume") && !yield(r) {
				return
			}
		}
	}
}

func parseCount(text string, megabytes bool) (int64, bool) {
	digits := strings.TrimRight(text, "KMGTP")
	count, err := strconv.ParseFloat(digits, 64)
	if err != nil || digits[0] < '0' || digits[0] > '9' {
		return 0, false
	}
	if unit := text[len(digits):]; unit != "" {
		count *= float64(int64(1) << (10 * (strings.IndexByte("KMGTP", unit[0]) + 1)))
		if megabytes {
			count /= 1 << 20
		}
	}
	return int64(min(count, maxCount)), true
}

// Minutes reads [[DAYS-]HH:]MM:SS, and gives 0 for a word such as UNLIMITED.
func Minutes(text string) int64 {
	days, clock, long := strings.Cut(text, "-")
	if !long {
		days, clock = "", text
	}
	parts := append([]string{"", ""}, strings.Split(clock, ":")...)
	return int64((number(days)*24+number(parts[len(parts)-3]))*60 + number(parts[len(parts)-2]))
}
