{{- if .Values.admission.enabled }}
{{- /* An upgrade keeps the certificate, so that the running bridges are still trusted. */}}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace "preemptd-kube-tls").data }}
{{- if not $tls }}
{{- $host := printf "preemptd-kube.%s.svc" .Release.Namespace }}
{{- $made := genSelfSignedCert "preemptd-kube" nil (list $host) 3650 }}
{{- $tls = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: preemptd-kube-tls
  namespace: {{ quote .Release.Namespace }}
type: kubernetes.io/tls
data: {{ toJson $tls }}
---
apiVersion: v1
kind: Service
metadata:
  name: preemptd-kube
  namespace: {{ quote .Release.Namespace }}
spec:
  selector:
    app.kubernetes.io/name: preemptd-kube
  ports:
    - {name: webhook, port: {{ int .Values.admission.port }}, targetPort: webhook}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: preemptd-kube
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: preemptd-kube
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: preemptd-kube
webhooks:
  - name: admission.preemptd.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ .Values.admission.failurePolicy }}
    timeoutSeconds: 5
    clientConfig:
      caBundle: {{ index $tls "tls.crt" }}
      service: {name: preemptd-kube, namespace: {{ quote .Release.Namespace }}, port: {{ int .Values.admission.port }}}
    namespaceSelector: {{ include "preemptd.admitting" . }}
    # Another webhook may raise a pod's termination grace after this one has capped it.
    reinvocationPolicy: IfNeeded
    matchConditions:
      - name: new-or-with-a-moved-time-limit
        expression: request.operation == 'CREATE' || oldObject.metadata.?annotations[?'preemptd.io/time-limit'].hasValue()
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
      - { {{- include "preemptd.jobKinds" . }}, operations: [CREATE, UPDATE]}
---
# Whoever may edit a pod could otherwise take its gate off. The right to write
# a pod's status is one that administrators and the bridge have, and teams do not.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: preemptd-kube-gate
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
  matchConditions:
    - name: takes-the-gate-off
      expression: >-
        oldObject.spec.?schedulingGates.orValue([]).exists(g, g.name == 'preemptd.io/admission') &&
        !object.spec.?schedulingGates.orValue([]).exists(g, g.name == 'preemptd.io/admission')
  validations:
    - message: the gate preemptd.io/admission comes off when the pod's queue has room for it
      expression: authorizer.group('').resource('pods').subresource('status').namespace(request.namespace).check('patch').allowed()
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: preemptd-kube-gate
spec:
  policyName: preemptd-kube-gate
  validationActions: [Deny]
{{- end }}
