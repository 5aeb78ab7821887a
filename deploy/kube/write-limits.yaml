# RBAC grants "patch" on a whole object, which would let the bridge change a
# pod's image or a node's labels. This limits it to its own annotations, taint
# and toleration. It applies to no other user.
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
        resources: [pods, nodes]
        operations: [UPDATE]
  matchConditions:
    - name: by-the-bridge
      expression: request.userInfo.username == 'system:serviceaccount:preemptd-kube:preemptd-kube'
  variables:
    - name: own
      expression: "['preemptd.io/deadline', 'preemptd.io/checked-at']"
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: oldObject.metadata.?annotations.orValue({})
    - name: spec
      expression: dyn(object.spec)
    - name: oldSpec
      expression: dyn(oldObject.spec)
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
    - message: preemptd-kube may change nothing in a spec but taints and tolerations
      expression: >-
        variables.spec.all(k, k in ['taints', 'tolerations'] || variables.spec[?k] == variables.oldSpec[?k]) &&
        variables.oldSpec.all(k, k in ['taints', 'tolerations'] || k in variables.spec)
    - message: preemptd-kube may change only the taint preemptd.io/hold and its tolerations
      expression: >-
        ['taints', 'tolerations'].all(list,
          variables.spec[?list].orValue([]).filter(t, t.?key.orValue('') != 'preemptd.io/hold' || t.?effect.orValue('') != 'NoSchedule') ==
          variables.oldSpec[?list].orValue([]).filter(t, t.?key.orValue('') != 'preemptd.io/hold' || t.?effect.orValue('') != 'NoSchedule'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-write-limits
spec:
  policyName: preemptd-kube-write-limits
  validationActions: [Deny]
