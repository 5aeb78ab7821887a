{{- /* This runs once the bridge, its rights and its webhook are gone, so nothing can put back what it takes off. */}}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: preemptd-kube-release
  namespace: {{ quote .Release.Namespace }}
  annotations: {{ toJson $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: preemptd-kube-release
  annotations: {{ toJson $hook }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [kubeflow.org], resources: [pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs], verbs: [list, patch]}
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [list, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [preemptd-kube], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: preemptd-kube-release
  annotations: {{ toJson $hook }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: preemptd-kube-release}
subjects:
  - {kind: ServiceAccount, name: preemptd-kube-release, namespace: {{ quote .Release.Namespace }}}
---
{{- $template := (include "preemptd.janitor" . | fromYaml).spec.jobTemplate.spec.template }}
{{- $_ := set $template.spec "serviceAccountName" "preemptd-kube-release" }}
{{- $_ = set (first $template.spec.containers) "args" (list "release") }}
apiVersion: batch/v1
kind: Job
metadata:
  name: preemptd-kube-release
  namespace: {{ quote .Release.Namespace }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  template: {{ toJson $template }}
