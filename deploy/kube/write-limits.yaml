# RBAC grants "patch" on a whole object, which would let the bridge change a
# pod's image or a node's labels. This limits it to its own annotations, taint,
# toleration and gate, and to the nomination of a gated pod. It applies to no other user.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-write-limits
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/status, nodes]
        operations: [UPDATE]
  matchConditions:
    - name: by-the-bridge
      expression: request.userInfo.username == 'system:serviceaccount:preemptd-kube:preemptd-kube'
  variables:
    - name: own
      expression: "['preemptd.io/deadline', 'preemptd.io/checked-at', 'preemptd.io/admitted-at', 'preemptd.io/admitted-to']"
    - name: holds
      expression: "['preemptd.io/hold', 'status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold']"
    - name: lists
      expression: "['taints', 'tolerations', 'schedulingGates']"
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: oldObject.metadata.?annotations.orValue({})
    - name: spec
      expression: dyn(object.spec)
    - name: oldSpec
      expression: dyn(oldObject.spec)
    - name: status
      expression: dyn(object.status)
    - name: oldStatus
      expression: dyn(oldObject.status)
  validations:
    - message: preemptd-kube may not change labels, owners or finalizers
      expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers
    - message: preemptd-kube may change only its own annotations
      expression: >-
        variables.annotations.all(k, k in variables.own || variables.annotations[?k] == variables.oldAnnotations[?k]) &&
        variables.oldAnnotations.all(k, k in variables.own || k in variables.annotations)
    - message: preemptd-kube may change nothing in a spec but taints, tolerations and gates
      expression: >-
        variables.spec.all(k, k in variables.lists || variables.spec[?k] == variables.oldSpec[?k]) &&
        variables.oldSpec.all(k, k in variables.lists || k in variables.spec)
    - message: preemptd-kube may change only the taint of a hold and its tolerations
      expression: >-
        ['taints', 'tolerations'].all(list,
          variables.spec[?list].orValue([]).filter(t, !(t.?key.orValue('') in variables.holds) || t.?effect.orValue('') != 'NoSchedule') ==
          variables.oldSpec[?list].orValue([]).filter(t, !(t.?key.orValue('') in variables.holds) || t.?effect.orValue('') != 'NoSchedule'))
    - message: preemptd-kube may remove only its own gate
      expression: >-
        variables.oldSpec.?schedulingGates.orValue([]).all(g, g.name == 'preemptd.io/admission' || g in variables.spec.?schedulingGates.orValue([]))
    - message: preemptd-kube may change nothing in a status but the nomination of a gated pod
      expression: >-
        request.?subResource.orValue('') != 'status' ||
        variables.oldSpec.?schedulingGates.orValue([]).exists(g, g.name == 'preemptd.io/admission') &&
        variables.status.all(k, k == 'nominatedNodeName' || variables.status[?k] == variables.oldStatus[?k]) &&
        variables.oldStatus.all(k, k == 'nominatedNodeName' || k in variables.status)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-write-limits
spec:
  policyName: preemptd-kube-write-limits
  validationActions: [Deny]
