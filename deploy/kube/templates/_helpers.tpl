{{/* One of the plain manifests beside Chart.yaml, moved to the release's namespace. Takes the root and a file's name. */}}
{{- define "preemptd.manifest" -}}
{{- $namespace := (first .).Release.Namespace -}}
{{ (first .).Files.Get (last .)
  | replace "namespace: preemptd-kube" (printf "namespace: %q" $namespace)
  | replace "serviceaccount:preemptd-kube:" (printf "serviceaccount:%s:" $namespace) }}
{{- end }}

{{/* A map of variables as a container's env. */}}
{{- define "preemptd.env" -}}
{{- range $name, $value := . }}
- {name: {{ quote $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}

{{- define "preemptd.janitor" -}}
{{- $cronJob := include "preemptd.manifest" (list . "janitor.yaml") | fromYaml }}
{{- $pod := $cronJob.spec.jobTemplate.spec.template.spec }}
{{- $_ := set $pod "imagePullSecrets" .Values.imagePullSecrets }}
{{- $_ = set (first $pod.containers) "image" .Values.bridge.image }}
{{- $_ = set (first $pod.containers) "env" (list (dict "name" "PREEMPTD_NAMESPACE" "value" .Release.Namespace)) }}
{{- toYaml $cronJob }}
{{- end }}

{{/* The namespaces that have opted in. What opens the gates must never wait behind one. */}}
{{- define "preemptd.admitting" -}}
{"matchLabels": {"preemptd.io/admission": "true"}, "matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", {{ quote .Release.Namespace }}]}]}
{{- end }}

{{/* The kinds whose time limit the bridge moves, as the fields of a rule. */}}
{{- define "preemptd.jobKinds" -}}
apiGroups: [batch, kubeflow.org, ray.io], apiVersions: ["*"], resources: [jobs, pytorchjobs, tfjobs, xgboostjobs, paddlejobs, jaxjobs, mpijobs, rayjobs]
{{- end }}
