// Package kueue converts Kueue's quotas into the bridge's configuration.
package kueue

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Group is the API group of Kueue's objects.
const Group = "kueue.x-k8s.io"

// Object is a ClusterQueue, a Cohort, a LocalQueue or a ResourceFlavor, of v1beta1 or v1beta2.
type Object struct {
	metav1.PartialObjectMetadata
	Spec struct {
		ResourceGroups []struct {
			Flavors []struct {
				Name      string
				Resources []resourceQuota
			}
		}
		// A ClusterQueue's cohort has one of two names, by version, and a Cohort's parent has a third.
		Cohort, CohortName, ParentName string
		FairSharing                    struct{ Weight *resource.Quantity }

		NamespaceSelector            *metav1.LabelSelector
		QueueingStrategy, StopPolicy string
		Preemption                   struct {
			ReclaimWithinCohort, WithinClusterQueue string
			BorrowWithinCohort                      struct{ Policy string }
		}
		AdmissionChecks         []string
		AdmissionChecksStrategy struct{ AdmissionChecks []json.RawMessage }
		AdmissionScope          struct{ AdmissionMode string }

		ClusterQueue string

		NodeLabels   map[string]string
		Tolerations  []corev1.Toleration
		TopologyName string
	}
}

type resourceQuota struct {
	Name                         corev1.ResourceName
	NominalQuota                 resource.Quantity
	BorrowingLimit, LendingLimit *resource.Quantity
}

func (o *Object) cohort() string { return cmp.Or(o.Spec.CohortName, o.Spec.Cohort, o.Spec.ParentName) }

// selectedNamespaces are those that a ClusterQueue's selector names outright.
func (o *Object) selectedNamespaces() []string {
	selector := o.Spec.NamespaceSelector
	if selector == nil {
		return nil
	}
	if name := selector.MatchLabels[corev1.LabelMetadataName]; name != "" {
		return []string{name}
	}
	for _, e := range selector.MatchExpressions {
		if e.Key == corev1.LabelMetadataName && e.Operator == metav1.LabelSelectorOpIn {
			return e.Values
		}
	}
	return nil
}
