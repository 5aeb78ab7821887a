# Taints and gates have no expiry. If no bridge comes back after a crash, this takes them off.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: preemptd-kube-janitor
  namespace: preemptd-kube
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 280
      template:
        metadata:
          labels:
            app.kubernetes.io/name: preemptd-kube-janitor
        spec:
          serviceAccountName: preemptd-kube
          enableServiceLinks: false
          restartPolicy: Never
          tolerations:
            - {key: preemptd.io/hold, operator: Exists, effect: NoSchedule}
            - {key: status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold, operator: Exists, effect: NoSchedule}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: janitor
              image: preemptd-kube
              imagePullPolicy: IfNotPresent
              args: [release, --expired]
              resources:
                requests: {cpu: 10m, memory: 64Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
