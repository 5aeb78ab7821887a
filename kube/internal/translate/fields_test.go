package translate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestTimeLimits(t *testing.T) {
	const started, limit = `status: {startTime: "2026-01-01T10:00:00Z"}`, "spec: {activeDeadlineSeconds: 3600, terminationGracePeriodSeconds: 60}"
	job := func(seconds int) string {
		return fmt.Sprintf(`jobs.batch ads/j: spec: {activeDeadlineSeconds: %d}, status: {startTime: "2026-01-01T09:00:00Z"}`, seconds)
	}
	for name, c := range map[string]struct {
		pod       *Pod
		job, want string
	}{
		"the pod's own":         {pod("ads/p", "n1", started, limit, ofJob("j", "")), job(86400), "11:01:00"},
		"its Job's, if earlier": {pod("ads/p", "n1", started, limit, ofJob("j", "")), job(5400), "10:31:00"},
		"its Job's alone":       {pod("ads/p", "n1", ofJob("j", "")), job(5400), "10:30:30"},
		"not yet started":       {pod("ads/p", "n1", limit), job(1), "00:00:00"},
	} {
		if _, got := build(t, twoTeams, with(Cluster{Pods: []*Pod{c.pod}}, c.job), History{}).container(c.pod); got.EndsBy.Format(time.TimeOnly) != c.want {
			t.Errorf("%s: it ends by %s", name, got.EndsBy)
		}
	}
}

func TestDrainLeavesRoomToPodsThatEndInTime(t *testing.T) {
	cluster := Cluster{Nodes: []*Node{node("n1", `metadata: {annotations: {preemptd.io/drain-by: "2026-01-01T12:00:00Z"}}`)}}
	for seconds, want := range map[int]string{600: "n1", 7200: ""} {
		cluster.Pods = copies(1, fmt.Sprintf("spec: {activeDeadlineSeconds: %d}", seconds))
		if got := outcome(t, adsReclaims, cluster); got != want {
			t.Errorf("a pod of %d seconds got %q", seconds, got)
		}
	}
	if odd := node("n1", "metadata: {annotations: {preemptd.io/drain-by: noon}}"); !odd.drainBy.IsZero() || !strings.Contains(odd.Mistake, `"noon"`) {
		t.Errorf("got %+v", odd)
	}
}

func TestPreemptedIsBelievedOnlyIfTrusted(t *testing.T) {
	for _, p := range []*Pod{
		pod("ads/p", "n1", `metadata: {annotations: {preemptd.io/preempted: "3"}}`),
		pod("ads/p", "n1", `metadata: {labels: {jobset.sigs.k8s.io/restart-attempt: "3"}}`),
	} {
		_, doubted := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).container(p)
		_, trusted := build(t, twoTeams+"trustPreempted: true", Cluster{Pods: []*Pod{p}}, History{}).container(p)
		if doubted.Preempted != nil || trusted.Preempted == nil || *trusted.Preempted != 3 {
			t.Errorf("got %v and %v", doubted.Preempted, trusted.Preempted)
		}
	}
}

func TestCloseness(t *testing.T) {
	says := func(annotations string) string { return "metadata: {annotations: {" + annotations + "}}" }
	required := says("kueue.x-k8s.io/podset-required-topology: zone")
	for want, edits := range map[string][2]string{
		"zone [rack]":   {says("preemptd.io/within: zone"), says("preemptd.io/within: zone")},
		"zone [host]":   {required, says("kueue.x-k8s.io/podset-required-topology: zone, kueue.x-k8s.io/podset-preferred-topology: host")},
		" [zone]":       {required, "{}"},
		" [shelf zone]": {says(`preemptd.io/prefer-within: "shelf, zone, zone"`), "{}"},
		" [rack]":       {says("preemptd.io/within: two words!"), "{}"},
	} {
		cluster := Cluster{Nodes: zoned("a1"), Pods: []*Pod{pod("ads/a", "", gangOf("g", 2), edits[0]), pod("ads/b", "", gangOf("g", 2), edits[1])}}
		app := build(t, twoTeams+"preferWithin: [rack]", cluster, History{}).Snapshot.Apps[0]
		if got := fmt.Sprint(app.Within, " ", app.PreferWithin); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGangWithinAZoneTakesVictimsInOne(t *testing.T) {
	const whole = "spec: {overhead: {cpu: 1}}"
	pods := append(copies(2, whole, gangOf("g", 2), joins("zone", "me")), pod("system/s", "a2", whole), pod("batch/x", "b1", whole), pod("batch/y", "b2", whole))
	if got := outcome(t, adsReclaims, Cluster{Nodes: zoned("a1", "a2", "b1", "b2"), Pods: pods}); got != "b1 b1-x b2 b2-y" {
		t.Errorf("got %q", got)
	}
}

func TestPreferredNodesAreAnAlternative(t *testing.T) {
	const prefersB = `spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
		{weight: 1, preference: {matchExpressions: [{key: zone, operator: In, values: [c]}]}},
		{weight: 9, preference: {matchExpressions: [{key: zone, operator: In, values: [b]}]}}]}}}`
	for want, full := range map[string][]string{"b1": nil, "c1": {"b1"}, "a1": {"b1", "c1"}} {
		pods := copies(1, prefersB)
		for _, name := range full {
			pods = append(pods, pod("batch/on-"+name, name, "spec: {overhead: {cpu: 1}}"))
		}
		if got := outcome(t, adsReclaims, Cluster{Nodes: zoned("a1", "b1", "c1"), Pods: pods}); got != want {
			t.Errorf("with %v full, got %q", full, got)
		}
	}
}

func TestUnboundVolumes(t *testing.T) {
	const (
		class  = "storageclasses.storage.k8s.io /fast: volumeBindingMode: WaitForFirstConsumer, provisioner: "
		byHand = class + "kubernetes.io/no-provisioner"
		room   = "csistoragecapacities.storage.k8s.io x/%s: storageClassName: fast, capacity: %s, nodeTopology: {matchLabels: {zone: %[1]s}}"
	)
	disk := func(on, size string) *Volume {
		return NewVolume(edited(&corev1.PersistentVolume{ObjectMeta: meta("/" + on)}, "status: {phase: Available}",
			"spec: {storageClassName: fast, accessModes: [ReadWriteOnce], capacity: {storage: "+size+"}}",
			"spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "+host+", operator: In, values: ["+on+"]}]}]}}}"))
	}
	for name, c := range map[string]struct {
		objects []string
		volumes []*Volume
		want    string
	}{
		"made anywhere":    {objects: []string{class + "csi"}, want: "a1 a1 a1-x"},
		"made in one zone": {objects: []string{class + "csi, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [b]}]}]"}, want: "b1 b1 b1-y"},
		"where there is space": {objects: []string{
			class + "csi", "csidrivers.storage.k8s.io /csi: spec: {storageCapacity: true}", fmt.Sprintf(room, "a", "1Gi"), fmt.Sprintf(room, "b", "1Ti"),
		}, want: "b1 b1 b1-y"},
		"one disk for two pods": {objects: []string{byHand}, volumes: []*Volume{disk("a1", "1Gi"), disk("b1", "1Ti")}, want: "b1 b1-y"},
		"bound at once":         {objects: []string{"storageclasses.storage.k8s.io /fast: provisioner: csi"}},
	} {
		const whole = "spec: {overhead: {cpu: 1}}"
		cluster := Cluster{Nodes: zoned("a1", "b1"), Volumes: c.volumes, Pods: append(copies(2, "spec: {volumes: [{name: v, ephemeral: {}}]}"),
			pod("batch/x", "a1", whole, `metadata: {creationTimestamp: "2026-01-01T09:59:00Z"}`), pod("batch/y", "b1", whole))}
		for _, claim := range []string{"ads/p0-v", "ads/p1-v"} {
			cluster.VolumeClaims = append(cluster.VolumeClaims, NewVolumeClaim(edited(&corev1.PersistentVolumeClaim{ObjectMeta: meta(claim)},
				"spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}")))
		}
		if got := outcome(t, adsReclaims, with(cluster, c.objects...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
