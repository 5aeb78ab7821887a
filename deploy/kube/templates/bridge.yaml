{{ include "preemptd.manifest" (list . "rbac.yaml") }}
---
{{ include "preemptd.manifest" (list . "write-limits.yaml") }}
---
{{ include "preemptd.janitor" . }}
---
{{- $deployment := include "preemptd.manifest" (list . "deployment.yaml") | fromYaml }}
{{- $pod := $deployment.spec.template.spec }}
{{- $container := first $pod.containers }}
{{- $env := dict }}
{{- range $container.env }}
{{- if .value }}{{ $_ := set $env .name .value }}{{ end }}
{{- end }}
{{- $_ := set $env "PREEMPTD_NAMESPACE" .Release.Namespace }}
{{- $_ = set $env "PREEMPTD_URL" .Values.bridge.url }}
{{- $_ = set $env "PREEMPTD_CLUSTER" .Values.bridge.cluster }}
{{- $_ = set $env "PREEMPTD_ENFORCE" .Values.bridge.enforce }}
{{- if .Values.admission.enabled }}
{{- $_ = set $env "PREEMPTD_WEBHOOK_LISTEN" (printf ":%d" (int .Values.admission.port)) }}
{{- $_ = set $pod "volumes" (list (dict "name" "tls" "secret" (dict "secretName" "preemptd-kube-tls"))) }}
{{- $_ = set $container "volumeMounts" (list (dict "name" "tls" "mountPath" "/etc/preemptd-kube/tls" "readOnly" true)) }}
{{- $_ = set $container "ports" (append $container.ports (dict "name" "webhook" "containerPort" (int .Values.admission.port))) }}
{{- /* Time for the Service to stop sending it pods, which would otherwise pass with no gate. */}}
{{- $_ = set $container "lifecycle" (dict "preStop" (dict "sleep" (dict "seconds" 5))) }}
{{- end }}
{{- $token := dict "name" "PREEMPTD_TOKEN" "valueFrom" (dict "secretKeyRef" (dict "name" .Values.secret "key" "token")) }}
{{- $_ = set $container "env" (append (include "preemptd.env" (mergeOverwrite $env .Values.bridge.env) | fromYamlArray) $token) }}
{{- $_ = set $container "image" .Values.bridge.image }}
{{- $_ = set $container "resources" .Values.bridge.resources }}
{{- $_ = set $pod "imagePullSecrets" .Values.imagePullSecrets }}
{{- $_ = set $deployment.spec "replicas" (int .Values.bridge.replicas) }}
{{ toYaml $deployment }}
---
# The bridge fills these two in. They are here so that they go with the release.
apiVersion: v1
kind: ConfigMap
metadata:
  name: preemptd-kube-state
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: preemptd-kube
  namespace: {{ quote .Release.Namespace }}
{{- with .Values.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: preemptd-kube
  namespace: {{ quote $.Release.Namespace }}
data:
  config.yaml: |
    {{- toYaml . | nindent 4 }}
{{- end }}
