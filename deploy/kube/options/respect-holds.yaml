# A pod that tolerates every taint, or names its node, can take a node that is held
# for another. The chart refuses such pods in namespaces with admission. Applied by
# hand, this refuses them in namespaces labelled preemptd.io/respect-holds=true.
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
      # A template is refused too, so that its owner hears at once.
      - {apiGroups: [apps], apiVersions: [v1], resources: [deployments, statefulsets, daemonsets], operations: [CREATE]}
      - {apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE]}
  matchConditions:
    - name: not-by-the-bridge-or-a-kubelet
      expression: >-
        !request.userInfo.username.startsWith('system:node:') &&
        request.userInfo.username != 'system:serviceaccount:preemptd-kube:preemptd-kube'
  variables:
    - name: pod
      expression: "request.kind.kind == 'Pod' ? dyn(object).spec : dyn(object).spec.template.spec"
  validations:
    - message: a new pod may not set nodeName; use a node selector
      expression: oldObject != null || variables.pod.?nodeName.orValue('') == ''
    - message: a toleration of NoSchedule must name its key, and that may not be that of a hold
      expression: >-
        request.kind.kind == 'DaemonSet' || request.userInfo.username == 'system:serviceaccount:kube-system:daemon-set-controller' ||
        variables.pod.?tolerations.orValue([]).all(t,
          !(t.?key.orValue('') in ['', 'preemptd.io/hold', 'status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold']) ||
          !(t.?effect.orValue('') in ['', 'NoSchedule']) ||
          (oldObject != null && t in dyn(oldObject).spec.?tolerations.orValue([])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-respect-holds
spec:
  policyName: preemptd-kube-respect-holds
  validationActions: [Deny]
