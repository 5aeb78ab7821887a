// Package translate turns the objects of a Kubernetes cluster into a snapshot.
//
// Whatever a pod or a node holds, the snapshot is one that the service accepts.
package translate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

// newFor is how long a pod that did not wait is told what it should have known before it ran.
const newFor = time.Minute

// systemApp holds the pods that only take room. Every other app's id has a slash.
const systemApp = "unqueued"

// Cluster is the state of a cluster at one moment. The order of its lists does not matter.
type Cluster struct {
	Nodes        []*Node
	Pods         []*Pod
	Budgets      []*Budget
	DaemonSets   []*DaemonSet
	VolumeClaims []*VolumeClaim
	Volumes      []*Volume

	// These come from Sources.
	Workloads         []*Workload
	Namespaces        []*Namespace
	Quotas            []*Quota
	StorageClasses    []*StorageClass
	StorageDrivers    []*StorageDriver
	StorageCapacities []*StorageCapacity
	DeviceClasses     []*DeviceClass
	DeviceSlices      []*DeviceSlice
	DeviceClaims      []*DeviceClaim
}

// History is what earlier rounds add to a snapshot.
type History struct {
	// Warned has, by container id, the membership of each warned pod at the time
	// of its warning. Were a change believed, the pod would be a new container to
	// the service, and could put its eviction off for ever.
	Warned map[string]Membership
	// Refused has the container ids that the API server lately would not let the bridge warn or evict.
	Refused map[string]bridge.Setback
	// Overdue has the snapshot's names of the budgets that have kept borrowed room for too long.
	Overdue map[string]bool
	// Claims are those of the last decision.
	Claims []wire.Claim
	// Pods created after NewSince have not yet waited for the policy's patience.
	// They get requests of their own. The zero time means that there is no patience.
	NewSince time.Time
	// Now is when the snapshot is made.
	Now time.Time
}

// RequestKey names a request of a snapshot.
type RequestKey struct{ App, Request string }

// Demand is the pods behind one request.
type Demand struct {
	// Pods has the oldest first.
	Pods []*Pod
	// Tried is true once a scheduler has found no node for the pods.
	Tried bool
	// Placeable is true when room on a claimed node is all that the pods lack.
	Placeable bool
	// Obstacle says why the pods take no victims or fit no node, where the bridge knows more than the service.
	Obstacle string
	// Advice tells the owner of a Job that was taken for a gang how to say that it is none.
	Advice string
	// Devices is true when the pods may get devices through dynamic resource allocation.
	Devices bool
}

// Hazard is the reason of the Event that tells of a job which a preemption could end.
const Hazard = "PreemptionCountsAsFailure"

// Remark is something that a pod's owner should hear.
type Remark struct {
	Pod             *Pod
	Reason, Message string
}

// Result is a snapshot, and the way back from its ids to pods.
type Result struct {
	// Snapshot lacks the cluster's name, the epoch and the applied decision.
	Snapshot *wire.Snapshot
	// Containers has the pods of queues, by container id.
	Containers map[string]*Pod
	Requests   map[RequestKey]*Demand
	// Gangs has the size of each app that is a gang.
	Gangs   map[string]int64
	Remarks []Remark
	// Unqueued has the gated pods that no queue answers for.
	Unqueued []*Pod
	// Admitting has the namespaces that have opted in to admission.
	Admitting map[string]bool
	// PastBudget names, by container id, the overdue budget that no longer guards a pod.
	PastBudget map[string]string
	Workloads
}

type builder struct {
	*Result
	config  *config.Config
	history History
	// claimed has the nodes of each request's claims in the last decision.
	claimed map[RequestKey][]string
	// The first live of the nodes are the snapshot's. The others have gone silent, but the scheduler still counts their pods.
	nodes         *nodeIndex
	live          int
	devices       *deviceIndex
	resources     *resourceTable
	madeUp        madeUp
	budgets       selectorIndex[*Budget]
	closedBudgets map[string]bool
	daemonSets    map[types.UID]string
	namespaces    namespaceLabels
	routes        map[string]config.Route
	// sharers leads from each app whose pods share devices to the one that they are counted in. charged has their claims.
	sharers map[string]string
	charged map[*DeviceClaim]bool
	apps    map[string]*app
	placed  []placed
	// selected has the terms of waiting pods, by key.
	selected map[string]*selected
}

// app is a wire.App with what decides its size as a gang.
type app struct {
	wire.App
	members
	// placed has its pods that are on nodes, until they are containers.
	placed []placed
}

// Build translates a cluster. The snapshot shares maps with its inputs, and must not be changed in depth.
func Build(cfg *config.Config, cluster Cluster, history History) *Result {
	b := &builder{
		Result: &Result{
			Snapshot:   &wire.Snapshot{Policy: cfg.Policy, Queues: cfg.Queues},
			Containers: make(map[string]*Pod, len(cluster.Pods)),
			Requests:   map[RequestKey]*Demand{},
			Gangs:      map[string]int64{},
			Admitting:  map[string]bool{},
			PastBudget: map[string]string{},
			Workloads:  IndexWorkloads(cluster.Workloads),
		},
		config:        cfg,
		history:       history,
		claimed:       map[RequestKey][]string{},
		budgets:       selectorIndex[*Budget]{},
		closedBudgets: map[string]bool{},
		daemonSets:    map[types.UID]string{},
		namespaces:    namespaceLabels{},
		routes:        map[string]config.Route{},
		sharers:       map[string]string{},
		charged:       map[*DeviceClaim]bool{},
		apps:          map[string]*app{},
		placed:        make([]placed, 0, len(cluster.Pods)),
	}
	b.addNodes(cluster)
	for _, claim := range history.Claims {
		key := RequestKey{claim.App, claim.Request}
		b.claimed[key] = append(b.claimed[key], claim.Node)
	}
	for _, namespace := range cluster.Namespaces {
		b.namespaces[namespace.Name] = namespace.Labels
		b.Admitting[namespace.Name] = namespace.Admits()
	}
	for _, budget := range cluster.Budgets {
		b.budgets.add(budget.Namespace, budget.selector, budget)
		b.Snapshot.Budgets = append(b.Snapshot.Budgets, wire.Budget{Name: budget.id, Allowed: budget.allowed})
	}
	for _, set := range cluster.DaemonSets {
		b.daemonSets[set.UID] = set.Namespace
	}

	b.joinSharers(cluster)

	var waiting []*Pod
	for _, pod := range cluster.Pods {
		if pod.Waiting() {
			waiting = append(waiting, pod)
			b.addNominee(pod)
			if pod.Gated && b.queue(pod, &pod.Membership) == "" {
				b.Unqueued = append(b.Unqueued, pod)
			}
		} else if i, ok := b.nodes.byName[pod.Node]; ok && !pod.Finished {
			b.place(pod, i)
		}
	}
	b.addContainers()
	b.addSharedDevices(cluster)
	waiting = b.joinWaiting(waiting)
	b.sizeGangs(cluster.Pods)
	b.addRequests(waiting, cluster)
	b.capUnfinishedGangs(cluster.Quotas)
	b.detachGuardedMembers()
	b.finish()
	return b.Result
}

func (b *builder) addNodes(cluster Cluster) {
	var live, dead []*Node
	for _, node := range slices.SortedFunc(slices.Values(cluster.Nodes), func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) }) {
		if node.dead {
			dead = append(dead, node)
		} else {
			live = append(live, node)
		}
	}
	b.nodes, b.live = newNodeIndex(slices.Concat(live, dead), uint64(b.history.Now.Truncate(time.Minute).Unix())), len(live)
	b.devices = newDeviceIndex(b.config, b.nodes, cluster)
	allocatable := make([]wire.Resources, len(live))
	for i := range live {
		allocatable[i] = b.devices.allocatable(i)
	}
	b.resources = newResourceTable(b.config, allocatable, len(cluster.Pods)*(maxAlternatives+1)+len(cluster.DeviceClaims))
	b.Snapshot.Units = b.resources.scales()
	b.Snapshot.Nodes = make([]wire.Node, len(live))
	for i, node := range live {
		b.Snapshot.Nodes[i] = wire.Node{
			ID: node.Name, Capacity: b.resources.fit(allocatable[i]),
			Partition: node.Labels[b.config.PartitionLabel], Unschedulable: node.unschedulable, DrainBy: node.drainBy,
		}
	}
	b.madeUp = madeUp{nodes: b.Snapshot.Nodes, most: min(maxMadeUp, maxResourceNames-len(b.resources.tracked))}
}

// Trial is a snapshot that the service accepts only if it accepts the configuration.
func Trial(cfg *config.Config) *wire.Snapshot {
	// Every real snapshot has these, and they count toward the limit on names.
	capacity := wire.Resources{string(corev1.ResourceCPU): 1, string(corev1.ResourceMemory): 1, string(corev1.ResourcePods): 1}
	return &wire.Snapshot{Policy: cfg.Policy, Queues: cfg.Queues, Nodes: []wire.Node{{ID: "trial", Capacity: capacity}}, Apps: []wire.App{}}
}

func (b *builder) app(id string) *app {
	found := b.apps[id]
	if found == nil {
		found = &app{App: wire.App{ID: id}}
		b.apps[id] = found
	}
	return found
}

// join counts a pod of a queue into its app.
func (b *builder) join(app *app, pod *Pod, member *Membership) {
	created := pod.CreationTimestamp.UTC()
	if app.Queue == "" {
		app.User, app.Priority, app.Stateless = pod.Namespace, pod.priority, true
	}
	// The oldest pod chooses the queue, so that a later one cannot move those that run.
	if app.Queue == "" || created.Before(app.SubmittedAt) {
		app.Queue, app.SubmittedAt = b.queue(pod, member), created
	}
	// A pod that saves its work has some to lose, whatever made it.
	app.Stateless = app.Stateless && member.replica && !pod.checkpointable
	app.Priority = max(app.Priority, pod.priority)
	app.Grace = max(app.Grace, wire.Duration(pod.grace))
	app.count(pod, member)
	if pod.checkpointable {
		app.OnPreempt = wire.OnPreemptCheckpoint
	}
	if pod.Mistake != "" {
		b.Remarks = append(b.Remarks, Remark{pod, "InvalidAnnotation", pod.Mistake})
	}
	if pod.Waiting() || b.history.Now.Sub(created).Abs() < newFor {
		b.remarkOnNew(pod)
	}
}

func (b *builder) remarkOnNew(pod *Pod) {
	if pod.hazard != "" {
		b.Remarks = append(b.Remarks, Remark{pod, Hazard, pod.hazard})
	}
	if mistake := b.wrongChoice(pod); mistake != "" {
		b.Remarks = append(b.Remarks, Remark{pod, "UnknownQueue", mistake})
	}
}

// finish puts the lists in a fixed order, so that equal clusters give equal snapshots.
func (b *builder) finish() {
	apps := make([]wire.App, 0, len(b.apps))
	named := map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(b.apps)) {
		app := b.apps[id]
		for i := range app.Containers {
			if budget := app.Containers[i].Budget; budget != "" {
				named[budget] = true
			}
		}
		// The containers of pods are in order already.
		if id == systemApp || IsSharedDevices(id) {
			slices.SortFunc(app.Containers, func(x, y wire.Container) int { return cmp.Compare(x.ID, y.ID) })
		}
		apps = append(apps, app.App)
	}
	b.Snapshot.Budgets = slices.DeleteFunc(b.Snapshot.Budgets, func(budget wire.Budget) bool { return !named[budget.Name] })
	slices.SortFunc(b.Snapshot.Budgets, func(x, y wire.Budget) int { return cmp.Compare(x.Name, y.Name) })
	b.Snapshot.Apps = apps
	b.addDomains(apps)
}
