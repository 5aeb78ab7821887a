package translate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/wire"
)

const (
	gpuQueues = `
queues: [{name: ads, guaranteed: {nvidia.com/gpu: 100}}, {name: batch}]
namespaces: {ads: ads, batch: batch}
devices: {gpu: nvidia.com/gpu}
policy: {maxWait: 0s, gatherLimit: 0}
`
	gpuClass   = `deviceclasses.resource.k8s.io /gpu: spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.com"'}}]`
	largeClass = `deviceclasses.resource.k8s.io /large: spec: {selectors: [` + isLarge + `]}`
	isLarge    = `{cel: {expression: 'device.attributes["gpu.example.com"].model == "large"'}}`
)

// gpus is a node's slice, with a device named g0, g1 and so on for each model. More of a device may follow a comma.
func gpus(node string, models ...string) string {
	var devices []string
	for i, text := range models {
		model, more, _ := strings.Cut(text, ",")
		devices = append(devices, fmt.Sprintf("{name: g%d, attributes: {model: {string: %s}}, %s}", i, model, more))
	}
	return fmt.Sprintf("resourceslices.resource.k8s.io /%s: spec: {driver: gpu.example.com, nodeName: %[1]s, pool: {name: %[1]s, generation: 2}, devices: [%s]}", node, strings.Join(devices, ", "))
}

func allocated(path, node, device string, users ...string) string {
	var reserved []string
	for _, user := range users {
		reserved = append(reserved, "{resource: pods, uid: u-"+user+"}")
	}
	return fmt.Sprintf("resourceclaims.resource.k8s.io %s: status: {reservedFor: [%s], allocation: {devices: {results: [{driver: gpu.example.com, pool: %s, device: %s}]}}}",
		path, strings.Join(reserved, ", "), node, device)
}

func asking(request string) string {
	return "resourceclaims.resource.k8s.io ads/c: spec: {devices: {requests: [{name: r, " + request + "}]}}"
}

const usesClaim = "spec: {resourceClaims: [{name: gpu, resourceClaimName: c}]}"

func TestDeviceClaimsReclaim(t *testing.T) {
	one, large := asking("exactly: {deviceClassName: gpu}"), asking("exactly: {deviceClassName: gpu, selectors: ["+isLarge+"]}")
	type list = []string
	for name, c := range map[string]struct {
		objects list
		want    string
	}{
		"a free device":         {list{one, gpus("a1", "small"), gpus("a2", "small", "small")}, "a2"},
		"a selector":            {list{large, gpus("a1", "large"), gpus("a2", "small", "small")}, "a1 a1-x"},
		"a narrower class":      {list{asking("exactly: {deviceClassName: large}"), gpus("a1", "small"), gpus("a2", "large")}, "a2 a2-y"},
		"mixed devices":         {list{large, gpus("a1", "small", "large,taints: [{key: k, effect: NoSchedule}]"), gpus("a2", "large", "small")}, "a2"},
		"mixed devices, in use": {list{asking("exactly: {deviceClassName: large, count: 2}"), gpus("a1", "small"), gpus("a2", "small", "large", "large,taints: [{key: k, effect: NoSchedule}]")}, ""},
		"an unhealthy device":   {list{one, gpus("a1", "small,taints: [{key: k, effect: NoSchedule}]"), gpus("a2", "small")}, "a2 a2-y"},
		"all of a node's":       {list{asking("exactly: {deviceClassName: large, allocationMode: All}"), gpus("a1", "small"), gpus("a2", "large", "large")}, "a2 a2-y"},
		"a second choice that is free": {list{
			asking("firstAvailable: [{name: l, deviceClassName: large}, {name: s, deviceClassName: gpu, count: 2}]"), gpus("a1", "large"), gpus("a2", "small", "small", "small"),
		}, "a2"},
		"parts of one device":          {list{one, gpus("a1", "small,consumesCounters: [{counterSet: s}]")}, ""},
		"a selector that fails":        {list{asking(`exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["x"].y == 1'}}]}`), gpus("a1", "small")}, ""},
		"allocated, and not yet bound": {list{allocated("ads/c", "a2", "g1", "p"), gpus("a1", "small"), gpus("a2", "small", "small")}, "a2"},
		"no claim yet":                 {list{gpus("a1", "small", "small")}, ""},
		"an older generation":          {list{one, gpus("a1", "small"), strings.NewReplacer("/a1", "/old", "generation: 2", "generation: 1").Replace(gpus("a1", "small", "small"))}, "a1 a1-x"},
	} {
		cluster := with(Cluster{Nodes: zoned("a1", "a2"), Pods: []*Pod{pod("batch/x", "a1"), pod("batch/y", "a2"), pod("ads/p", "", usesClaim)}},
			append(c.objects, gpuClass+"}", largeClass, allocated("batch/x", "a1", "g0", "x"), allocated("batch/y", "a2", "g0", "y"))...)
		if got := outcome(t, gpuQueues, cluster); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoVictimsWhereAnyDeviceWouldNotDo(t *testing.T) {
	for request, want := range map[string]bool{
		"exactly: {deviceClassName: gpu}":                                                   true,
		"exactly: {deviceClassName: large}":                                                 false,
		"exactly: {deviceClassName: gpu, count: 2}}], constraints: [{matchAttribute: x/y":   false,
		"exactly: {deviceClassName: gpu}}], constraints: [{matchAttribute: example.com/bus": true,
	} {
		const bus = ",attributes: {example.com/bus: {int: 1}}"
		slice := strings.ReplaceAll(gpus("a1", "small", "large"), "attributes: {", bus[1:len(bus)-1]+", ")
		p := pod("ads/p", "", usesClaim)
		cluster := with(Cluster{Nodes: zoned("a1"), Pods: []*Pod{p}}, asking(request), slice, gpuClass+"}", largeClass)
		if got := build(t, gpuQueues, cluster, History{}).request(p); got.NoPreempt == want || got.Resources["nvidia.com/gpu"] == 0 {
			t.Errorf("%s: got %+v", request, got)
		}
	}
}

func TestDevicesCountTowardQueues(t *testing.T) {
	const extended = "metadata: {annotations: {resource.kubernetes.io/extended-resource-claim: 'true'}}, status:"
	cluster := with(Cluster{Nodes: zoned("a1"), Pods: []*Pod{
		pod("batch/own", "a1"), pod("batch/s1", "a1"), pod("batch/s2", "a1"), pod("ads/new", "a1", usesClaim),
		pod("batch/plain", "a1", "spec: {overhead: {nvidia.com/gpu: 1}}"),
	}},
		gpuClass+", extendedResourceName: nvidia.com/gpu}", largeClass, gpus("a1", "large", "small", "small", "small", "small"),
		allocated("batch/own", "a1", "g0", "own"), allocated("batch/both", "a1", "g1", "s1", "s2"), allocated("batch/stale", "a1", "g2", "gone"),
		strings.Replace(allocated("batch/plain", "a1", "g3", "plain"), "status:", extended, 1), asking("exactly: {deviceClassName: gpu}"))
	snapshot := build(t, strings.Replace(gpuQueues, "devices:", "#", 1), cluster, History{}).Snapshot
	got := map[string]string{"node": fmt.Sprint(snapshot.Nodes[0].Capacity["nvidia.com/gpu"])}
	for _, app := range snapshot.Apps {
		for _, c := range app.Containers {
			if count := c.Resources["nvidia.com/gpu"]; count > 0 {
				got[c.ID] = fmt.Sprint(app.Queue, " ", count, " ", c.Protected)
			}
		}
	}
	want := map[string]string{
		"node": "5", "batch/own/u-own": "batch 1 false", "batch/plain/u-plain": "batch 1 false", "ads/new/u-new": "ads 1 false", "batch/ResourceClaim/both": "batch 1 true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestExtendedResourceFromPluginOrClass(t *testing.T) {
	nodes := append(zoned("a1", "a2"), node("plugin", "status: {allocatable: {nvidia.com/gpu: 1}}"))
	for _, c := range []struct{ class, resource, want string }{
		{", extendedResourceName: nvidia.com/gpu}", "nvidia.com/gpu", "a1 plugin"},
		{", extendedResourceName: nvidia.com/gpu}", "deviceclass.resource.kubernetes.io/gpu", "a1"},
		{"}", "nvidia.com/gpu", "plugin"},
		{"}", "deviceclass.resource.kubernetes.io/gpu", ""},
	} {
		p := pod("ads/p", "", "spec: {overhead: {"+c.resource+": 1}}")
		result := build(t, gpuQueues, with(Cluster{Nodes: nodes, Pods: []*Pod{p}}, gpuClass+c.class, gpus("a1", "small")), History{})
		r := result.request(p)
		if got := strings.Join(result.allowed(r), " "); got != c.want || got != "" && !cmp.Equal(r.Resources, wire.Resources{"cpu": 1000, "pods": 1, "nvidia.com/gpu": 1}) {
			t.Errorf("%+v: got %q in %+v", c, got, r)
		}
	}
}

func TestCostlySelectorIsSpreadOverRounds(t *testing.T) {
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	costly := asking(`exactly: {deviceClassName: gpu, selectors: [{cel: {expression: '` + ten + `.all(a, ` + ten + `.all(b, ` + ten + `.all(c, ` + ten + `.all(d, d < 10))))'}}]}`)
	cluster, p := with(Cluster{}, costly, gpuClass+"}"), pod("ads/p", "", usesClaim)
	for i := range 24 {
		cluster.Nodes = append(cluster.Nodes, node(fmt.Sprint("n", i)))
		cluster = with(cluster, gpus(fmt.Sprint("n", i), "small"))
	}
	cluster.Pods = []*Pod{p}
	var offered []int
	for range 3 {
		result := build(t, gpuQueues, cluster, History{})
		offered = append(offered, len(result.allowed(result.request(p))))
	}
	if offered[0] != 0 || offered[2] != 24 {
		t.Errorf("the rounds offered %v nodes", offered)
	}
}

func TestSharedDevicesAreReclaimedFromANamespaceWithAdmission(t *testing.T) {
	for label, want := range map[string]string{"true": "a1 a1-s1 a1-s2", "false": ""} {
		cluster := with(Cluster{Nodes: zoned("a1"), Pods: []*Pod{pod("batch/s1", "a1"), pod("batch/s2", "a1"), pod("batch/other", "a1"), pod("ads/p", "", usesClaim)}},
			gpuClass+"}", gpus("a1", "small"), allocated("batch/both", "a1", "g0", "s1", "s2"), asking("exactly: {deviceClassName: gpu}"),
			`namespaces /batch: metadata: {labels: {preemptd.io/admission: "`+label+`"}}`)
		if got := outcome(t, gpuQueues, cluster); got != want {
			t.Errorf("with the label %s: got %q, want %q", label, got, want)
		}
	}
}
