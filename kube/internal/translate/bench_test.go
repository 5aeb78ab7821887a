package translate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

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

// withRules gives the pending pods, in gangs of ten, anti-affinity by host, a spread over
// zones, a host port or a claim. Each node has eight devices, which running pods hold.
func withRules(nodes []*corev1.Node, pods []*corev1.Pod) (cluster Cluster) {
	cluster = with(cluster, gpuClass+"}", asking("exactly: {deviceClassName: gpu, selectors: ["+isLarge+"]}"))
	wanted, used := *cluster.DeviceClaims[0], map[string]int{}
	for i, n := range nodes {
		n.Labels["zone"] = fmt.Sprint(i % 3)
		cluster = with(cluster, gpus(n.Name, slices.Repeat([]string{"large"}, 8)...))
	}
	pending := 0
	for _, p := range pods {
		if node := p.Spec.NodeName; node != "" {
			if used[node] < 8 {
				cluster.DeviceClaims = append(cluster.DeviceClaims, &DeviceClaim{
					ObjectMeta: identity(p), isAllocated: true, soleUser: p.UID, allocated: []deviceID{{poolID{"gpu.example.com", node}, fmt.Sprint("g", used[node])}},
				})
				used[node]++
			}
			continue
		}
		gang := fmt.Sprint("gang-", pending/10)
		rule := []string{avoids(host, gang), spreadOver("zone", gang), port80, "spec: {resourceClaims: [{name: gpu, resourceClaimName: " + p.Name + "}]}"}[pending/10%4]
		p.Namespace, p.Spec.Affinity, p.OwnerReferences = "ads", nil, nil
		p.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("1Gi")
		edited(p, named(gang), gangOf(gang, 10), rule)
		claim := wanted
		claim.ObjectMeta = identity(p)
		cluster.DeviceClaims = append(cluster.DeviceClaims, &claim)
		pending++
	}
	return cluster
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBuild times a round, which starts from the caches' records, and a
// cold start, which also makes the records from API objects.
func BenchmarkBuild(b *testing.B) {
	cfg := must(config.Parse(twoTeams))
	for _, c := range []struct {
		name            string
		rules           int
		cold, placement bool
	}{
		{"round/10-rules", 10, false, false}, {"round/5000-rules", 5000, false, false},
		{"round/placement-and-devices", 10, false, true}, {"cold/10-rules", 10, true, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			nodes, pods, budgets := largeCluster(c.rules)
			var cluster Cluster
			if c.placement {
				cluster = withRules(nodes, pods)
			}
			keep := func() {
				cluster.Nodes, cluster.Pods, cluster.Budgets = keepAll(nodes, NewNode), keepAll(pods, NewPod), keepAll(budgets, NewBudget)
			}
			keep()
			// The first round evaluates the device selectors, and later ones do not.
			for range 3 {
				Build(cfg, cluster, History{})
			}
			if !c.cold {
				// The bridge does not keep the API objects, so the collector should not have to visit them.
				nodes, pods, budgets = nil, nil, nil
			}
			runtime.GC()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			var result *Result
			b.ReportAllocs()
			began := cpuTime()
			for b.Loop() {
				if c.cold {
					keep()
				}
				result = Build(cfg, cluster, History{})
			}
			b.ReportMetric(float64((cpuTime()-began).Milliseconds())/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(len(must(json.Marshal(result.Snapshot))))/1e6, "snapshot-MB")
			if !c.cold {
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "cache-MB")
			}
		})
	}
}
