package check_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/kube/internal/check"
)

const (
	teams      = "\nnamespaces: {ads: ads, batch: batch}\n"
	twoQueues  = "queues: [{name: ads, guaranteed: {a.io/gpu: 4}}, {name: batch, guaranteed: {a.io/gpu: 4}}]" + teams
	queueNamed = "apiVersion: preemptd.io/v1alpha1\nkind: Queue\nmetadata: {name: "
	sixGPUs    = "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {a.io/gpu: 6}}}]}"
)

func run(t *testing.T, contents ...string) (check.Report, error) {
	var files check.Files
	for _, content := range contents {
		if err := files.Add("file", []byte(content)); err != nil {
			return check.Report{}, err
		}
	}
	return files.Check(t.Context(), 5*time.Second)
}

func TestSoundConfigurations(t *testing.T) {
	example, err := os.ReadFile("../../../deploy/kube/example/queues.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, files := range map[string][]string{
		"plain":            {twoQueues},
		"saved on Windows": {"\ufeff" + strings.ReplaceAll(twoQueues, "\n", "\r\n")},
		"the example":      {string(example)},
		"Queues alone":     {"---\n" + queueNamed + "ads}\nspec: {namespaces: [ads], guaranteed: {cpu: 1}}\n---\n" + queueNamed + "batch}\n"},
		"a Queue to show":  {twoQueues, queueNamed + "ads}\nspec: {}"},
		"protected, and held to its guarantee": {
			"queues: [{name: ads, guaranteed: {cpu: 4}}, {name: batch, protected: true, guaranteed: {cpu: 4}, max: {cpu: 4}}]" + teams},
	} {
		if report, err := run(t, files...); err != nil || report.Queues != 2 || len(report.Warnings) > 0 {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}

func TestVoidedGuarantees(t *testing.T) {
	const batch = ", {name: batch, guaranteed: {a.io/gpu: 4}}]" + teams
	for want, files := range map[string][]string{
		"guaranteed 8 a.io/gpu and the nodes have 6":   {twoQueues, sixGPUs},
		"the queues under top are guaranteed 5":        {"queues: [{name: top, guaranteed: {a.io/gpu: 4}}, {name: ads, parent: top, guaranteed: {a.io/gpu: 5}}" + batch},
		"the max of top is 2":                          {"queues: [{name: top, max: {a.io/gpu: 2}}, {name: ads, parent: top, guaranteed: {a.io/gpu: 4}}" + batch},
		"batch is guaranteed no cpu,":                  {"queues: [{name: ads, guaranteed: {cpu: 8, a.io/gpu: 4}}" + batch},
		"batch is guaranteed no cpu or memory or pods": {"queues: [{name: ads, guaranteedPercent: 50}" + batch},
		"ads is protected and can borrow":              {"queues: [{name: ads, protected: true}" + batch},
		"ads has a fence":                              {"queues: [{name: ads, fence: true, guaranteed: {a.io/gpu: 4}}" + batch},
		"no namespace maps to it":                      {"queues: [{name: ads}, {name: idle, guaranteed: {a.io/gpu: 1}}" + batch},
		"only on nodes without the label pool":         {"partitionLabel: pool\nqueues: [{name: ads}" + batch},
		"in partition t4 can have no effect":           {"partitionLabel: pool\nqueues: [{name: ads, partitions: {t4: {guaranteedPercent: 5}}}" + batch, sixGPUs},
		"governed leaves out":                          {"policy: {governed: []}\nqueues: [{name: ads}" + batch},
		"neither fit nor balance":                      {twoQueues + "policy: {selectors: [lend]}"},
		"observeOnly is on":                            {twoQueues + "policy: {observeOnly: true}"},
		"policy: maxWait is kept to the letter":        {twoQueues + "policy: {maxWait: 6h}"},
		"ads: minRuntime shields":                      {"queues: [{name: ads, minRuntime: 2h}" + batch},
		"keep borrowed room for 24h":                   {twoQueues + "maxBudgetWait: 24h"},
		"The namespace ads lacks the label": {twoQueues, "{apiVersion: v1, kind: Namespace, metadata: {name: ads}}",
			`{apiVersion: v1, kind: Namespace, metadata: {name: batch, labels: {preemptd.io/admission: "true"}}}`},
		"keepOwnerless is on":               {twoQueues + "keepOwnerless: true"},
		"preemptd-kube is in the queue ads": {`{queues: [{name: ads}], namespaces: {"*": ads, kube-system: "", preemptd: ""}}`},
	} {
		if report, err := run(t, files...); err != nil || len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], want) {
			t.Errorf("want one warning with %q, got %q, %v", want, report.Warnings, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, files := range map[string][]string{
		`queue "batch", parent`:                {"queues: [{name: ads}, {name: batch, parent: nobody}]" + teams},
		"file: yaml: line 2":                   {"queues:\n\t- name: a"},
		"line 1: /queus: is not a known field": {"queus: []"},
		"twice the bridge's interval":          {twoQueues + "policy: {maxGap: 6s}"},
		"file is empty":                        {"# nothing\n"},
		"found no configuration":               {sixGPUs},
		"hold a configuration":                 {twoQueues, twoQueues},
		"--from-kueue":                         {"{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue}"},

		`the Queue "ads": that queue is defined already`:      {twoQueues, queueNamed + "ads}\nspec: {weight: 2}"},
		`the namespace "ads" is already mapped to "ads"`:      {twoQueues, queueNamed + "new}\nspec: {namespaces: [ads]}"},
		`"lab" has no queue for its pods that choose none`:    {twoQueues, queueNamed + "new}\nspec: {openTo: [lab]}"},
		`already chooses "a" by the name "x"`:                 {twoQueues, queueNamed + "a}\nspec: {openTo: [ads/x]}", queueNamed + "b}\nspec: {openTo: [ads/x]}"},
		`the Queue "new": /max/cpu: "lots" is not a quantity`: {twoQueues, queueNamed + "new}\nspec: {max: {cpu: lots}}"},
		`maps to "ads", which has children; name a leaf`:      {twoQueues, queueNamed + "new}\nspec: {parent: ads}"},
	} {
		if _, err := run(t, files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestConvertKueue(t *testing.T) {
	manifests, err := os.ReadFile("testdata/kueue.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("testdata/kueue.converted")
	if err != nil {
		t.Fatal(err)
	}
	var files check.Files
	if err := files.Add("kueue.yaml", manifests); err != nil {
		t.Fatal(err)
	}
	text, lost, err := files.ConvertKueue()
	if diff := cmp.Diff(string(want), text+"# "+strings.Join(lost, "\n# ")+"\n"); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if report, err := files.Check(t.Context(), time.Second); err != nil || len(report.Warnings) > 0 {
		t.Errorf("got %q, %v", report.Warnings, err)
	}
}

func FuzzFiles(f *testing.F) {
	manifests, err := os.ReadFile("testdata/kueue.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{twoQueues, sixGPUs, queueNamed + "a}\nspec: {namespaces: [a], max: {cpu: 1}}", string(manifests)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var files check.Files
		if files.Add("file", content) != nil {
			return
		}
		_, _, _ = files.ConvertKueue()
		if report, err := files.Check(t.Context(), time.Second); err == nil && report.Queues == 0 {
			t.Error("a configuration with no queue is valid")
		}
	})
}
