apiVersion: v1
kind: ServiceAccount
metadata:
  name: preemptd-kube
  namespace: preemptd-kube
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: preemptd-kube
rules:
  # The snapshot.
  - apiGroups: [""]
    resources: [pods, nodes, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [list, watch]
  # The sizes of gangs. The bridge goes without any kind that is not installed.
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list, watch]}
  - {apiGroups: [ray.io], resources: [rayclusters], verbs: [list, watch]}
  - {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  # These it also suspends for a preemption, and gives time for waiting. write-limits.yaml narrows that.
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, patch]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs], verbs: [get, list, watch, patch]}
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [get, list, watch, patch]}
  # Where pods may go, and their devices.
  - {apiGroups: [""], resources: [namespaces, resourcequotas], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers, csistoragecapacities], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, resourceclaims], verbs: [list, watch]}
  # Queues, and what each team is shown of its own.
  - {apiGroups: [preemptd.io], resources: [queues], verbs: [list]}
  - {apiGroups: [preemptd.io], resources: [queues/status], verbs: [patch]}
  # Warnings, holds and gates. write-limits.yaml narrows these to the bridge's own fields.
  - apiGroups: [""]
    resources: [pods, pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, patch]
  # It deletes a pod only to pass a disruption budget that has kept borrowed room for too long.
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: preemptd-kube
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: preemptd-kube
subjects:
  - kind: ServiceAccount
    name: preemptd-kube
    namespace: preemptd-kube
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: preemptd-kube
  namespace: preemptd-kube
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [preemptd-kube]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [preemptd-kube-state]
    verbs: [get, create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [preemptd-kube]
    verbs: [get, update]
  # A plain create cannot be limited by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: preemptd-kube
  namespace: preemptd-kube
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: preemptd-kube
subjects:
  - kind: ServiceAccount
    name: preemptd-kube
    namespace: preemptd-kube
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: preemptd-queue-reader
rules:
  - {apiGroups: [preemptd.io], resources: [queues], verbs: [get, list, watch]}
---
# Everyone may see how the queues fare. Only administrators may change one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: preemptd-queue-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: preemptd-queue-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
