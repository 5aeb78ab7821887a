# A pod that tolerates every taint, or names its node, can take a node that is held
# for another. This refuses such pods in namespaces labelled preemptd.io/respect-holds=true.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-respect-holds
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        preemptd.io/respect-holds: "true"
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: not-by-the-bridge-a-kubelet-or-a-daemonset
      expression: >-
        !request.userInfo.username.startsWith('system:node:') &&
        !(request.userInfo.username in [
          'system:serviceaccount:preemptd-kube:preemptd-kube',
          'system:serviceaccount:kube-system:daemon-set-controller'])
  validations:
    - message: a new pod may not set nodeName; use a node selector
      expression: oldObject != null || object.spec.?nodeName.orValue('') == ''
    - message: a toleration of NoSchedule must name its key, and that may not be that of a hold
      expression: >-
        object.spec.?tolerations.orValue([]).all(t,
          !(t.?key.orValue('') in ['', 'preemptd.io/hold', 'status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold']) ||
          !(t.?effect.orValue('') in ['', 'NoSchedule']) ||
          (oldObject != null && t in oldObject.spec.?tolerations.orValue([])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-respect-holds
spec:
  policyName: preemptd-kube-respect-holds
  validationActions: [Deny]
