apiVersion: apps/v1
kind: Deployment
metadata:
  name: preemptd-kube
  namespace: preemptd-kube
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: preemptd-kube
  template:
    metadata:
      labels:
        app.kubernetes.io/name: preemptd-kube
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8081"
    spec:
      serviceAccountName: preemptd-kube
      enableServiceLinks: false
      # Otherwise its own holds could keep the bridge from starting to release them.
      tolerations:
        - {key: preemptd.io/hold, operator: Exists, effect: NoSchedule}
        - {key: status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: preemptd-kube
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bridge
          image: preemptd-kube
          imagePullPolicy: IfNotPresent
          # With no PREEMPTD_ENFORCE=true the bridge only observes.
          env:
            - {name: PREEMPTD_URL, value: "http://preemptd.preemptd:8080"}
            - {name: PREEMPTD_CLUSTER, value: kubernetes}
            - {name: PREEMPTD_LISTEN, value: ":8081"}
            - {name: PREEMPTD_HOLD_TAINT, value: status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold}
            - name: PREEMPTD_TOKEN
              valueFrom:
                secretKeyRef: {name: preemptd-kube, key: token}
          ports:
            - {name: metrics, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
