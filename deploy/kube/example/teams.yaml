# batch borrows all four widgets while ads runs nothing.
apiVersion: v1
kind: Namespace
metadata:
  name: team-batch
  labels: {preemptd.io/admission: "true"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sweep
  namespace: team-batch
spec:
  replicas: 4
  selector:
    matchLabels: {app: sweep}
  template:
    metadata:
      labels: {app: sweep}
    spec:
      containers:
        - name: work
          image: registry.k8s.io/pause:3.10
          resources:
            limits: {example.com/widget: 1}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-ads
  labels: {preemptd.io/admission: "true"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rank
  namespace: team-ads
spec:
  replicas: 0
  selector:
    matchLabels: {app: rank}
  template:
    metadata:
      labels: {app: rank}
    spec:
      containers:
        - name: work
          image: registry.k8s.io/pause:3.10
          resources:
            limits: {example.com/widget: 1}
