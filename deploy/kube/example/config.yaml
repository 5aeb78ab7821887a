apiVersion: v1
kind: ConfigMap
metadata:
  name: preemptd-kube
  namespace: preemptd-kube
data:
  config.yaml: |
    queues:
      - name: ads
        guaranteed: {example.com/widget: 2}
      - name: batch
        guaranteed: {example.com/widget: 2}
    namespaces:
      team-ads: ads
      team-batch: batch
    policy:
      grace: 15s
