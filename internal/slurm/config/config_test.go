package config

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/preemptd/preemptd/internal/slurm/command"
)

func TestTheExampleReadsTheSameHoweverItIsSaved(t *testing.T) {
	text, err := os.ReadFile("../../../examples/slurm.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want, err := Parse("f.yaml", text)
	if err != nil || want.Queues[1].Guaranteed["gpu"] != 8 || want.Accounts["speech"].Groups[0] != "speech" {
		t.Fatalf("%+v, %v", want, err)
	}
	windows := strings.ReplaceAll(string(text), "\n", " \r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{"\ufeff" + windows, wide} {
		if got, err := Parse("f.yaml", []byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v, %v", got, err)
		}
	}
}

func TestEachFaultIsNamedWithItsLine(t *testing.T) {
	const valid = "defaultQueue: a\nqueues:\n  - {name: a, parent: top}\n  - {name: top}\n"
	for text, want := range map[string]string{
		"":                                       "f.yaml: is empty; expected a configuration",
		"defaultQueue: a":                        "needs at least one entry in queues",
		"queues: [{name: a}]":                    "/defaultQueue: must name a queue",
		valid + "acounts: {}":                    `line 5: /acounts`,
		valid + "accounts: {x: {queue: b}}":      `line 5: /accounts/x/queue: there is no queue "b"`,
		valid + "accounts: {x: {queue: top}}":    "has children",
		valid + "accounts: {Ads: {queue: a}}":    "lower case",
		valid + "accounts: {x: a}":               "line 5: /accounts/x",
		valid + "pools: {p: [x], q: [x]}":        `/pools/q: the partition "x" is in the pool "p" already`,
		valid + "policy: {selectors: [fifo]}":    "makes no claims",
		valid + "policy: {grace: 15}":            "line 5: /policy/grace",
		valid + "  - {name: b, parent: nowhere}": "line 5: /queues/2/parent",

		valid + "  - {name: b, guaranteed: {gres/gpu: 1}}":         `line 5: /queues/2: "gres/gpu" is not a resource`,
		valid + "  - {name: b, max: {mem: 1}}":                     `write "memory" for "mem"`,
		valid + "  - {name: b, max: {memory: 4G}}":                 "line 5: /queues/2/max/memory",
		valid + "  - {name: b, partitions: {p: {maxPercent: 50}}}": "/queues/2/partitions/p: is not one of pools",
		valid + "accounts: {x: {queue: a}, x: {queue: a}}":         "more than once",
	} {
		if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestRemarksNameTheWaysToEscape(t *testing.T) {
	loose, _ := Parse("f.yaml", []byte("{queues: [{name: a, protected: true}], defaultQueue: a, allowCancel: no, accounts: {x: {queue: a}}}"))
	tight, _ := Parse("f.yaml", []byte("{queues: [{name: a}], defaultQueue: a, allowCancel: yes, accounts: {x: {queue: a, users: [u]}}}"))
	if len(loose.Remarks()) != 3 || len(tight.Remarks()) != 0 {
		t.Errorf("%q and %q", loose.Remarks(), tight.Remarks())
	}
}

func TestADraftDividesByShares(t *testing.T) {
	var lines strings.Builder
	for _, association := range []string{
		"root - - 1", "root root - 1", "lab - root 3", "guests - root 1", "lab ann - 1", "team - lab 2", "club - lab 2147483647", "club bob - 1",
	} {
		var account, user, parent, shares string
		_, _ = fmt.Sscan(association, &account, &user, &parent, &shares)
		fmt.Fprintf(&lines, "ClusterName=c Account=%s UserName=%s ParentAccount=%s SharesRaw/Norm/Level/Factor=%s/0/0/0\n",
			account, strings.Trim(user, "-"), strings.Trim(parent, "-"), shares)
	}
	tree := command.ReadAccounting(lines.String())
	c, err := Parse("draft", []byte(Draft(tree, "gpu", 16)))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, q := range c.Queues {
		got = append(got, fmt.Sprint(q.Parent, "/", q.Name, "=", q.Guaranteed["gpu"]))
	}
	club, _ := c.AccountOf("club", tree)
	if want := "/guests=4 /lab=12 lab/team=6 lab/lab-own=6 /guests_=0"; strings.Join(got, " ") != want || club.Queue != "lab-own" || c.DefaultQueue != "guests_" {
		t.Errorf("the queues are %q, and that of club %q", got, club.Queue)
	}
}
