apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: preemptd
spec:
  maxUnavailable: 1
  # With no database no replica is ready, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: preemptd
