package preempt_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

// TestScenarios plays testdata/*.txt. Each round is held to the expectations in
// its script, to the engine's promises, and to its golden transcript.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { playFile(t, path) })
	}
}

func playFile(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// What precedes the first scenario is the start of each.
	parts := strings.Split("\n"+string(text), "\n== ")
	var transcript strings.Builder
	played := 0
	for _, part := range parts[1:] {
		name, lines, _ := strings.Cut(part, "\n")
		t.Run(name, func(t *testing.T) {
			played++
			fmt.Fprintf(&transcript, "== %s\n", name)
			p := player{t: t, transcript: &transcript}
			p.Snapshot = wire.Snapshot{Cluster: "test", Apps: []wire.App{}}
			p.play(parts[0] + "\n" + lines)
		})
	}
	if t.Failed() || played < len(parts)-1 {
		return
	}
	golden := strings.TrimSuffix(path, ".txt") + ".golden"
	if *update {
		if err := os.WriteFile(golden, []byte(transcript.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff(strings.Split(string(want), "\n"), strings.Split(transcript.String(), "\n")); diff != "" {
		t.Errorf("%s differs; if the change is meant, run with -update:\n%s", golden, diff)
	}
}

type player struct {
	script.Editor
	t          *testing.T
	service    service
	referee    referee
	transcript *strings.Builder
}

func (p *player) play(lines string) {
	for line := range strings.Lines(lines) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		switch words[0] {
		case "at":
			offset, expected, _ := strings.Cut(strings.Join(words[1:], " "), ":")
			p.round(p.instant(offset), expected)
		case "offer":
			p.service.reports.Offers = append(p.service.reports.Offers, memory.Offer{App: words[1], Container: words[2]})
		case "saving":
			word := memory.Saving{App: words[1], Container: words[2], Reason: "it holds a GPU"}
			word.Able = word.Grace.UnmarshalText([]byte(words[3])) == nil
			p.service.reports.Saving = append(p.service.reports.Saving, word)
		case "undelivered":
			p.service.reports.UndeliveredSince = p.service.previous.ID
		case "saved":
			p.service.reports.Checkpoints = append(p.service.reports.Checkpoints,
				memory.Checkpoint{App: words[1], Task: words[2], TakenAt: cluster.InstantOf(p.instant(words[3]))})
		default:
			if err := p.Apply(words[0], words[1:]); err != nil {
				p.t.Fatalf("%s: %v", strings.TrimSpace(line), err)
			}
		}
	}
	if p.service.previous.ID == 0 {
		p.t.Fatal("the scenario has no round")
	}
}

func (p *player) instant(offset string) time.Time {
	d, err := time.ParseDuration(offset)
	if err != nil {
		p.t.Fatal(err)
	}
	return origin.Add(d)
}

func (p *player) round(now time.Time, expected string) {
	p.Snapshot.Time = now
	result := decideRepeatably(p.t, &p.service, &p.Snapshot)
	story := fmt.Sprintf("at %s\n%s", script.Format(now), transcriptOf(result))
	p.transcript.WriteString(story)
	faults := append(unmet(expected, factsOf(result)), p.referee.judge(&p.Snapshot, result)...)
	if len(faults) > 0 {
		p.t.Fatalf("%s\n%s", strings.Join(faults, "\n"), story)
	}
}

// A script that names one of the exhaustive kinds lists all its facts. Of the
// other kinds it lists those that it cares about.
var (
	eventKinds      = []string{"warn", "kill", "cancel", "unreserve"}
	exhaustiveKinds = append([]string{
		"repeat", "stuck", "claim", "ready", "gathering", "unserved", "until", "notice", "observed", "strict", "fungible",
		"checkpoint", "release", "promote", "types", "audit", "ledger", "move",
	}, eventKinds...)
)

func unmet(expected string, facts map[string][]string) (faults []string) {
	wanted := map[string][]string{}
	for _, kind := range eventKinds {
		wanted[kind] = nil
	}
	for clause := range strings.SplitSeq(expected, ";") {
		if words := strings.Fields(clause); len(words) > 0 && words[0] != "quiet" {
			wanted[words[0]] = slices.DeleteFunc(words[1:], func(word string) bool { return word == "none" })
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(wanted)) {
		got, want := slices.Sorted(slices.Values(facts[kind])), slices.Sorted(slices.Values(wanted[kind]))
		met := slices.Equal(got, want)
		if !slices.Contains(exhaustiveKinds, kind) {
			met = len(want) > 0 && !slices.ContainsFunc(want, func(fact string) bool { return !slices.Contains(got, fact) })
		}
		if !met {
			faults = append(faults, fmt.Sprintf("%s: got %v, want %v", kind, got, want))
		}
	}
	return faults
}

func times(count int64) string {
	if count == 1 {
		return ""
	}
	return fmt.Sprintf("*%d", count)
}

func amounts(r wire.Resources) string {
	r = maps.Clone(r)
	maps.DeleteFunc(r, func(_ string, amount int64) bool { return amount == 0 })
	return cmp.Or(script.Format(r), "0")
}

func factsOf(result *preempt.Result) map[string][]string {
	facts := map[string][]string{}
	add := func(kind string, holds bool, format string, args ...any) {
		if holds {
			facts[kind] = append(facts[kind], fmt.Sprintf(format, args...))
		}
	}
	d := &result.Decision
	for _, e := range d.Events {
		add(string(e.Type), true, "%s", e.Container)
		add("repeat", e.Repeat, "%s", e.Container)
		add("stuck", e.Stuck, "%s", e.Container)
		add("deadline", true, "%s@%s", e.Container, script.Format(e.Deadline))
		add("lost", true, "%s=%d", e.Container, e.LostSeconds)
		add("by", true, "%s=%s", e.Container, e.Selector)
		add("for", true, "%s=%s", e.Container, claimantOf(e))
		add("move", e.MoveTo != "", "%s@%s", e.Container, e.MoveTo)
	}
	for _, e := range d.Observed {
		add("observed", true, "%s=%s", e.Container, e.Type)
	}
	for _, c := range d.Claims {
		add("claim", true, "%s/%s@%s%s", c.App, c.Request, c.Node, times(c.Count))
		add("gathering", c.Gathering, "%s/%s@%s%s", c.App, c.Request, c.Node, times(c.Count))
		add("readyBy", !c.ReadyBy.IsZero(), "%s/%s@%s", c.App, c.Request, script.Format(c.ReadyBy))
		add("idle", c.Idle != nil, "%s/%s@%s=%s", c.App, c.Request, c.Node, amounts(c.Idle))
		add("ready", c.Ready > 0, "%s/%s@%s%s", c.App, c.Request, c.Node, times(c.Ready))
		add("by", true, "%s/%s=%s", c.App, c.Request, c.Selector)
		add("way", true, "%s/%s@%s=%d", c.App, c.Request, c.Node, c.Alternative)
	}
	for _, u := range d.Unserved {
		add("unserved", true, "%s/%s=%s%s", u.App, u.Request, u.Reason, times(u.Count))
		if u.Wait != nil {
			add("wait", true, "%s/%s=%d/%d", u.App, u.Request, u.Wait.LossSeconds, u.Wait.AllowedSeconds)
		}
		add("until", !u.Until.IsZero(), "%s/%s@%s", u.App, u.Request, script.Format(u.Until))
	}
	for _, s := range d.Shares {
		for kind, r := range map[string]wire.Resources{"guaranteed": s.Guaranteed, "used": s.Used, "pending": s.Pending, "ideal": s.Ideal, "fair": s.Fair, "kept": s.KeptBack, "past": s.PastUsage} {
			add(kind, true, "%s=%s", strings.TrimSuffix(s.Queue+"@"+s.Partition, "@"), amounts(r))
		}
	}
	for _, n := range d.Notices {
		add("notice", true, "%s", strings.TrimPrefix(n.Queue+"="+string(n.Code), "="))
	}
	for _, m := range d.Messages {
		add("deadline", true, "%s@%s", m.App, script.Format(m.Deadline))
		facts["strict"] = append(facts["strict"], m.Strict...)
		facts["fungible"] = append(facts["fungible"], m.Fungible.Containers...)
		add("total", true, "%s=%s", m.App, amounts(m.Fungible.Resources))
		for _, a := range m.Actions {
			add(string(a.Action), true, "%s", a.Container)
		}
	}
	facts["promote"] = slices.Clone(d.Promotions)
	for _, x := range d.ExecutionTypes {
		add("types", true, "%s/%s=%d+%d", x.App, x.Request, x.Guaranteed, x.Opportunistic)
	}
	for _, p := range result.Preemptions {
		add("audit", p.Closed, "%s=%s>%s.", p.Container, p.Was, p.State)
		add("audit", !p.Closed, "%s=%s>%s", p.Container, p.Was, p.State)
		add("wasted", p.Closed, "%s=%d/%d", p.Container, p.LostSeconds, p.AgeSeconds)
	}
	for _, c := range result.Claims {
		add("ledger", true, "%s/%s@%s=%s", c.App, c.Request, c.Node, c.State)
	}
	return facts
}

func claimantOf(e wire.Event) string {
	if e.For == nil {
		return "none"
	}
	return e.For.App + "/" + e.For.Request
}

// transcriptOf is a round as its readers would see it, with every sentence.
func transcriptOf(result *preempt.Result) string {
	var out strings.Builder
	d := &result.Decision
	for _, n := range d.Notices {
		fmt.Fprintf(&out, "  notice %s: %s\n", n.Code, n.Message)
	}
	for _, e := range slices.Concat(d.Events, d.Observed) {
		fmt.Fprintf(&out, "  %s %s [%s, deadline %s, lost %ds]: %s\n",
			e.Type, e.Container, e.Selector, script.Format(e.Deadline), e.LostSeconds, e.Message)
	}
	for _, c := range d.Claims {
		fmt.Fprintf(&out, "  claim %s/%s@%s [%s, %d of %d ready] victims %v\n", c.App, c.Request, c.Node, c.Selector, c.Ready, c.Count, c.Victims)
	}
	for _, u := range d.Unserved {
		fmt.Fprintf(&out, "  unserved %s/%s%s [%s]: %s\n", u.App, u.Request, times(u.Count), u.Reason, u.Message)
	}
	facts := factsOf(result)
	for _, kind := range []string{"gathering", "checkpoint", "release", "promote", "types", "audit", "ledger"} {
		if len(facts[kind]) > 0 {
			fmt.Fprintf(&out, "  %s %s\n", kind, strings.Join(facts[kind], " "))
		}
	}
	return out.String()
}
