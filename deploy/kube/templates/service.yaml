{{- if .Values.service.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: preemptd
  namespace: {{ quote .Release.Namespace }}
spec:
  replicas: {{ int .Values.service.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: preemptd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: preemptd}
    spec:
      automountServiceAccountToken: false
      # Links would add PREEMPTD_* variables, which is where flags are read from.
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      terminationGracePeriodSeconds: 35
      {{- $bridge := (.Files.Get "deployment.yaml" | fromYaml).spec.template.spec }}
      tolerations: {{ toJson $bridge.tolerations }}
      securityContext: {{ toJson $bridge.securityContext }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: preemptd}
      containers:
        - name: preemptd
          image: {{ quote .Values.service.image }}
          imagePullPolicy: IfNotPresent
          args: [serve, "--listen=:8080", --log-format=json]
          env:
            - name: PREEMPTD_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ quote .Values.secret }}, key: database-url}
            {{- include "preemptd.env" .Values.service.env | indent 12 }}
          ports:
            - {name: http, containerPort: 8080}
          # It answers nothing while it migrates the database.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 300}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 5}
          # Time for the Service to stop sending it requests.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources: {{ toJson .Values.service.resources }}
          securityContext: {{ toJson (first $bridge.containers).securityContext }}
---
apiVersion: v1
kind: Service
metadata:
  name: preemptd
  namespace: {{ quote .Release.Namespace }}
spec:
  selector: {app.kubernetes.io/name: preemptd}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: preemptd
  namespace: {{ quote .Release.Namespace }}
spec:
  maxUnavailable: 1
  # With no database no replica is ready, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: preemptd}
{{- end }}
