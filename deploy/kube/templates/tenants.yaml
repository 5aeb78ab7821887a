{{- /* What a team with the role "edit" could otherwise do to keep room that is not its own. */}}
{{- if and .Values.admission.enabled .Values.bridge.enforce }}
{{- $admitting := include "preemptd.admitting" . }}
{{- /* Administrators, kubelets and the bridge have this right, and teams do not. */}}
{{- $byATeam := "!authorizer.group('').resource('pods').subresource('status').namespace(request.namespace).check('patch').allowed()" }}
{{- $holds := include "preemptd.manifest" (list . "options/respect-holds.yaml") | splitList "\n---\n" | first | fromYaml }}
{{- $_ := set $holds.metadata "name" "preemptd-kube-holds" }}
{{- $_ = set $holds.spec.matchConstraints "namespaceSelector" (fromJson $admitting) }}
{{ toYaml $holds }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-new-pods
spec:
  matchConstraints:
    namespaceSelector: {{ $admitting }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  validations:
    # JobSet's exclusive placement names every namespace, and is about other JobSets alone.
    - message: required anti-affinity may not name other namespaces, since it would keep their pods from room that is theirs
      expression: >-
        object.spec.?affinity.?podAntiAffinity.?requiredDuringSchedulingIgnoredDuringExecution.orValue([]).all(term,
          !has(term.namespaceSelector) && term.?namespaces.orValue([]).all(name, name == request.namespace) ||
          term.?labelSelector.?matchExpressions.orValue([]).exists(e, e.key == 'jobset.sigs.k8s.io/job-key' && e.operator == 'Exists'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-admitted-pods
spec:
  matchConstraints:
    namespaceSelector: {{ $admitting }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
  variables:
    - name: gates
      expression: oldObject.spec.?schedulingGates.orValue([]).map(gate, gate.name)
    - name: byATeam
      expression: {{ quote $byATeam }}
    - name: keys
      expression: >-
        ['preemptd.io/queue', 'preemptd.io/gang', 'preemptd.io/gang-size', 'preemptd.io/admitted-at', 'preemptd.io/admitted-to',
         'kueue.x-k8s.io/queue-name', 'kueue.x-k8s.io/pod-group-name', 'kueue.x-k8s.io/pod-group-total-count',
         'scheduling.x-k8s.io/pod-group', 'pod-group.scheduling.sigs.k8s.io/name', 'pod-group.scheduling.sigs.k8s.io/min-available',
         'jobset.sigs.k8s.io/jobset-name', 'jobset.sigs.k8s.io/coordinator', 'ray.io/node-type',
         'training.kubeflow.org/job-name', 'training.kubeflow.org/operator-name', 'training.kubeflow.org/job-role', 'training.kubeflow.org/replica-type',
         'leaderworkerset.sigs.k8s.io/name', 'leaderworkerset.sigs.k8s.io/group-index', 'leaderworkerset.sigs.k8s.io/worker-index', 'leaderworkerset.sigs.k8s.io/size'] +
        (has(oldObject.spec.nodeName) ? ['scheduling.k8s.io/group-name', 'scheduling.volcano.sh/group-name'] : [])
    - name: changed
      expression: >-
        variables.keys.filter(key,
          object.metadata.?labels[?key] != oldObject.metadata.?labels[?key] ||
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  validations:
    - messageExpression: "'a pod keeps the queue and the gang with which it was admitted, so ' + variables.changed[0] + ' cannot change'"
      expression: size(variables.changed) == 0 || 'preemptd.io/admission' in variables.gates || !variables.byATeam
    # A pod of high priority that was turned to a full node as it was let in would have the scheduler preempt for it.
    - message: a pod that waits for admission cannot change its node selector or affinity; make a new one
      expression: >-
        variables.gates != ['preemptd.io/admission'] ||
        object.spec.?nodeSelector == oldObject.spec.?nodeSelector && object.spec.?affinity == oldObject.spec.?affinity || !variables.byATeam
    # A pod may be orphaned, and one of Kubernetes' own controllers may adopt it.
    - message: a pod keeps the gang with which it was admitted, so it cannot be given another controller
      expression: >-
        object.metadata.?ownerReferences.orValue([]).all(owner, !owner.?controller.orValue(false) ||
          oldObject.metadata.?ownerReferences.orValue([]).exists(old, old.?controller.orValue(false) &&
            old.apiVersion == owner.apiVersion && old.kind == owner.kind && old.name == owner.name)) ||
        'preemptd.io/admission' in variables.gates || request.userInfo.username.startsWith('system:serviceaccount:kube-system:') || !variables.byATeam
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-started-jobs
spec:
  matchConstraints:
    namespaceSelector: {{ $admitting }}
    resourceRules:
      - { {{- include "preemptd.jobKinds" . }}, operations: [UPDATE]}
      - {apiGroups: [jobset.x-k8s.io, ray.io, leaderworkerset.x-k8s.io], apiVersions: ["*"], resources: [jobsets, rayclusters, leaderworkersets], operations: [UPDATE]}
  matchConditions:
    - name: not-suspended
      expression: "!dyn(oldObject).spec.?suspend.orValue(false) && !dyn(oldObject).spec.?runPolicy.?suspend.orValue(false)"
  variables:
    - name: byATeam
      expression: {{ quote $byATeam }}
  validations:
    - message: a job's queue label can change only while the job is suspended
      expression: >-
        ['preemptd.io/queue', 'kueue.x-k8s.io/queue-name'].all(key, dyn(object).metadata.?labels[?key] == dyn(oldObject).metadata.?labels[?key]) || !variables.byATeam
    - message: a job's gang size can only be set to 1, unless the job is suspended
      expression: >-
        ['preemptd.io/gang-size', 'kueue.x-k8s.io/job-min-parallelism'].all(key,
          dyn(object).metadata.?annotations[?key].orValue('') in ['1', dyn(oldObject).metadata.?annotations[?key].orValue('')]) || !variables.byATeam
---
# The webhook caps a pod's own termination grace. A deletion or an eviction could ask for a longer one.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-grace
spec:
  matchConstraints:
    namespaceSelector: {{ $admitting }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [DELETE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [pods/eviction], operations: [CREATE]}
  variables:
    - name: asked
      expression: "request.operation == 'DELETE' ? dyn(request.options).?gracePeriodSeconds.orValue(0) : dyn(object).?deleteOptions.?gracePeriodSeconds.orValue(0)"
  validations:
    - message: a pod may not be given longer to stop than its terminationGracePeriodSeconds; leave the grace period out
      expression: >-
        variables.asked <= 30 || request.operation == 'DELETE' && variables.asked <= dyn(oldObject).spec.terminationGracePeriodSeconds || !({{ $byATeam }})
{{- range list "holds" "new-pods" "admitted-pods" "started-jobs" "grace" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-{{ . }}
spec:
  policyName: preemptd-kube-{{ . }}
  validationActions: [Deny]
{{- end }}
{{- end }}
