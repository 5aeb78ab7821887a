//go:build kube

package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/testing/live"
)

// BenchmarkBesideKueue plays the same Jobs under Kueue and under the bridge, each on a control plane of its own.
func BenchmarkBesideKueue(b *testing.B) {
	kueue := getKueue(b)
	withBridge := func(name, policy string) live.Arm {
		return live.Arm{Name: name, Policy: policy, Start: func(t testing.TB) live.Cluster {
			s := newStage(t)
			s.installBridge(policy)
			return s
		}}
	}
	live.Compare(b, "Kueue", kueueVersion,
		live.Arm{Name: "Kueue", Policy: live.Kueue, Start: func(t testing.TB) live.Cluster {
			s := newStage(t)
			s.installKueue(kueue)
			return s
		}},
		withBridge("preemptd", live.Default), withBridge("preemptd, no waiting", live.NoWait))
}

// installBridge does as docs/kubernetes.md says: a Queue for each team, and admission in its namespace.
func (s *stage) installBridge(policy string) {
	s.must(s.plane.install())
	s.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")
	var queues strings.Builder
	var namespaces []string
	for _, team := range live.Teams() {
		fmt.Fprintf(&queues, "---\n{apiVersion: preemptd.io/v1alpha1, kind: Queue, metadata: {name: %[1]s}, spec: {namespaces: [%[1]s], guaranteed: {%s: %d}}}\n",
			team.Name, gpu, team.GPUs)
		namespaces = append(namespaces, team.Name)
	}
	s.must(s.try(queues.String(), "create"))
	s.service = &service{address: strings.TrimPrefix(live.Service(s.TB, policy), "http://")}
	s.admitting(namespaces, "--interval="+live.Quick(live.KubeInterval).String(), "--bind-timeout=5s")
}
