# RBAC grants "patch" on a whole object, which would let the bridge change a
# pod's image or a node's labels. This limits it to its own annotations, taint,
# toleration and gate, a Job's finalizer, the nomination of a gated pod and the
# condition DisruptionTarget. It applies to no other user.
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
      expression: "['preemptd.io/deadline', 'preemptd.io/checked-at', 'preemptd.io/admitted-at', 'preemptd.io/admitted-to', 'preemptd.io/uncounted']"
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
    - name: ownStatus
      expression: "variables.oldSpec.?schedulingGates.orValue([]).exists(g, g.name == 'preemptd.io/admission') ? 'nominatedNodeName' : 'conditions'"
  validations:
    - message: preemptd-kube may not change labels, owners or finalizers
      expression: >-
        object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        object.metadata.?finalizers.orValue([]).filter(f, f != 'batch.kubernetes.io/job-tracking') ==
        oldObject.metadata.?finalizers.orValue([]).filter(f, f != 'batch.kubernetes.io/job-tracking')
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
    - message: preemptd-kube may change nothing in a status but the nomination of a gated pod and the condition DisruptionTarget
      expression: >-
        request.?subResource.orValue('') != 'status' ||
        variables.status.all(k, k == variables.ownStatus || variables.status[?k] == variables.oldStatus[?k]) &&
        variables.oldStatus.all(k, k == variables.ownStatus || k in variables.status) &&
        variables.status.?conditions.orValue([]).filter(c, c.type != 'DisruptionTarget') ==
        variables.oldStatus.?conditions.orValue([]).filter(c, c.type != 'DisruptionTarget')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-write-limits
spec:
  policyName: preemptd-kube-write-limits
  validationActions: [Deny]
---
# Of a job, the bridge may change only its own annotations, the suspension and the time limit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-job-limits
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [batch, kubeflow.org, ray.io]
        apiVersions: ["*"]
        resources: [jobs, pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs, rayjobs]
        operations: [UPDATE]
  matchConditions:
    - name: by-the-bridge
      expression: request.userInfo.username == 'system:serviceaccount:preemptd-kube:preemptd-kube'
  variables:
    - name: own
      expression: "['preemptd.io/suspended', 'preemptd.io/time-limit', 'suspend', 'activeDeadlineSeconds', 'shutdownAfterJobFinishes', 'runPolicy']"
    - name: pairs
      expression: >-
        [[dyn(object).metadata.?annotations.orValue({}), dyn(oldObject).metadata.?annotations.orValue({})],
         [dyn(object).spec, dyn(oldObject).spec],
         [dyn(object).spec.?runPolicy.orValue({}), dyn(oldObject).spec.?runPolicy.orValue({})]]
  validations:
    - message: preemptd-kube may change only a job's suspension and time limit
      expression: >-
        ['labels', 'ownerReferences', 'finalizers'].all(k, dyn(object).metadata[?k] == dyn(oldObject).metadata[?k]) &&
        variables.pairs.all(pair,
          pair[0].all(k, k in variables.own || pair[0][?k] == pair[1][?k]) && pair[1].all(k, k in variables.own || k in pair[0]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-job-limits
spec:
  policyName: preemptd-kube-job-limits
  validationActions: [Deny]
