package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/preemptd/preemptd/kube/internal/manual"
)

func TestTheManualHasEachFlagWithItsDefault(t *testing.T) {
	setByTheChart := []string{"help", "kubeconfig", "namespace", "url", "token", "cluster", "enforce", "listen", "hold-taint", "webhook-listen", "webhook-certs"}
	parser, err := kong.New(&runCommand{}, holdTaints, kong.Vars{"cluster": "", "listen": ""})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	for _, flag := range parser.Model.Flags {
		if !slices.Contains(setByTheChart, flag.Name) {
			want["--"+flag.Name] = flag.Default
		}
	}
	if got := manual.Table(t, "Flag"); !maps.Equal(got, want) {
		t.Errorf("the manual has %v, and the program %v", got, want)
	}
}
