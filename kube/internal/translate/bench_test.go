package translate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/kube/internal/config"
)

// largeCluster has 5,000 nodes, 75,000 running pods, 5,000 pending ones and 1,875 budgets.
// The pending pods share that many rules, each of which allows 4,999 nodes.
func largeCluster(rules int) (nodes []*corev1.Node, pods []*corev1.Pod, budgets []*policyv1.PodDisruptionBudget) {
	for i := range 5000 {
		nodes = append(nodes, apiNode(fmt.Sprintf("node-%04d", i)))
	}
	for i := range 80_000 {
		job, node := i/10, nodes[i%len(nodes)].Name
		if i >= 75_000 {
			job, node = i, ""
		}
		name := fmt.Sprint("job-", job)
		p := apiPod(fmt.Sprintf("batch-%d/%s-%d", job%50, name, i), node)
		p.UID = types.UID(fmt.Sprintf("%036d", i))
		p.Labels = map[string]string{"app": name, "tier": "work"}
		p.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Name: name, Controller: new(true)}}
		p.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(1+job%8)<<30, resource.BinarySI)
		if node == "" {
			avoiding(p, nodes[i%rules].Name)
		} else if i%40 == 0 {
			budgets = append(budgets, &policyv1.PodDisruptionBudget{
				ObjectMeta: meta(p.Namespace + "/" + name), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: p.Labels}},
			})
		}
		pods = append(pods, p)
	}
	// A cache lists in no order.
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	return nodes, pods, budgets
}

func keepAll[O, R any](objects []O, keep func(O) R) []R {
	records := make([]R, len(objects))
	for i, object := range objects {
		records[i] = keep(object)
	}
	return records
}

// BenchmarkBuild times a round, which starts from the caches' records, and a
// cold start, which also makes the records from API objects.
func BenchmarkBuild(b *testing.B) {
	cfg := must(config.Parse(twoTeams))
	for _, c := range []struct {
		name  string
		rules int
		cold  bool
	}{{"round/10-rules", 10, false}, {"round/5000-rules", 5000, false}, {"cold/10-rules", 10, true}} {
		b.Run(c.name, func(b *testing.B) {
			nodes, pods, budgets := largeCluster(c.rules)
			keep := func() Cluster {
				return Cluster{Nodes: keepAll(nodes, NewNode), Pods: keepAll(pods, NewPod), Budgets: keepAll(budgets, NewBudget)}
			}
			cluster := keep()
			if !c.cold {
				// The bridge does not keep the API objects, so the collector should not have to visit them.
				nodes, pods, budgets = nil, nil, nil
			}
			runtime.GC()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			var result *Result
			b.ReportAllocs()
			for b.Loop() {
				if c.cold {
					cluster = keep()
				}
				result = Build(cfg, cluster, History{})
			}
			b.ReportMetric(float64(len(must(json.Marshal(result.Snapshot))))/1e6, "snapshot-MB")
			if !c.cold {
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "cache-MB")
			}
		})
	}
}
