package translate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preemptd/preemptd/kube/internal/jobs"
)

// Source is a kind of object that a cluster may not have, or may not let the bridge read.
type Source struct {
	Resource schema.GroupVersionResource
	// Keep makes an object's record. It fails for an object that does not have the shape of its kind.
	Keep func(*unstructured.Unstructured) (metav1.Object, error)
	// Add puts a record from Keep into a cluster.
	Add func(*Cluster, metav1.Object)
}

// Sources are the kinds that add to a snapshot wherever they can be read.
var Sources = []Source{
	source("batch", "v1", "jobs", NewJob, workloads),
	source("jobset.x-k8s.io", "v1alpha2", "jobsets", newJobSet, workloads),
	source("kubeflow.org", "v1", "pytorchjobs", newTrainingJob, workloads),
	source("kubeflow.org", "v1", "tfjobs", newTrainingJob, workloads),
	source("kubeflow.org", "v1", "xgboostjobs", newTrainingJob, workloads),
	source("kubeflow.org", "v1", "paddlejobs", newTrainingJob, workloads),
	source("kubeflow.org", "v1", "jaxjobs", newTrainingJob, workloads),
	source("kubeflow.org", "v1", "mpijobs", newTrainingJob, workloads),
	source("kubeflow.org", "v2beta1", "mpijobs", newTrainingJob, workloads),
	source("ray.io", "v1", "rayclusters", newRayCluster, workloads),
	source("ray.io", "v1", "rayjobs", newRayJob, workloads),
	source("leaderworkerset.x-k8s.io", "v1", "leaderworkersets", newLeaderWorkerSet, workloads),
	source("scheduling.volcano.sh", "v1beta1", "podgroups", newPodGroup, workloads),
	source("scheduling.x-k8s.io", "v1alpha1", "podgroups", newPodGroup, workloads),

	source("", "v1", "namespaces", NewNamespace, func(c *Cluster) *[]*Namespace { return &c.Namespaces }),
	source("", "v1", "resourcequotas", NewQuota, func(c *Cluster) *[]*Quota { return &c.Quotas }),
	source("storage.k8s.io", "v1", "storageclasses", NewStorageClass, func(c *Cluster) *[]*StorageClass { return &c.StorageClasses }),
	source("storage.k8s.io", "v1", "csidrivers", NewStorageDriver, func(c *Cluster) *[]*StorageDriver { return &c.StorageDrivers }),
	source("storage.k8s.io", "v1", "csistoragecapacities", NewStorageCapacity, func(c *Cluster) *[]*StorageCapacity { return &c.StorageCapacities }),
	source("resource.k8s.io", "v1", "deviceclasses", NewDeviceClass, func(c *Cluster) *[]*DeviceClass { return &c.DeviceClasses }),
	source("resource.k8s.io", "v1", "resourceslices", NewDeviceSlice, func(c *Cluster) *[]*DeviceSlice { return &c.DeviceSlices }),
	source("resource.k8s.io", "v1", "resourceclaims", NewDeviceClaim, func(c *Cluster) *[]*DeviceClaim { return &c.DeviceClaims }),
}

func workloads(c *Cluster) *[]*Workload { return &c.Workloads }

func source[O any, R metav1.Object](group, version, resource string, keep func(*O) R, list func(*Cluster) *[]R) Source {
	kind := schema.GroupVersionResource{Group: group, Version: version, Resource: resource}
	return Source{
		Resource: kind,
		Keep: func(object *unstructured.Unstructured) (metav1.Object, error) {
			var typed O
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
				return nil, err
			}
			record := metav1.Object(keep(&typed))
			if w, ok := record.(*Workload); ok {
				w.Job = jobs.Read(kind, object)
			}
			return record, nil
		},
		Add: func(cluster *Cluster, record metav1.Object) {
			records := list(cluster)
			*records = append(*records, record.(R))
		},
	}
}
