apiVersion: preemptd.io/v1alpha1
kind: Queue
metadata: {name: ads}
spec:
  namespaces: [team-ads]
  guaranteed: {example.com/widget: 2}
---
apiVersion: preemptd.io/v1alpha1
kind: Queue
metadata: {name: batch}
spec:
  namespaces: [team-batch]
  guaranteed: {example.com/widget: 2}
