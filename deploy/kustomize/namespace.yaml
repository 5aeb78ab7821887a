apiVersion: v1
kind: Namespace
metadata:
  name: preemptd
  labels:
    pod-security.kubernetes.io/enforce: restricted
