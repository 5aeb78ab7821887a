# The ConfigMap and the token are left out, so that applying this never overwrites them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crds/queues.yaml
  - rbac.yaml
  - write-limits.yaml
  - deployment.yaml
  - janitor.yaml
labels:
  - pairs:
      app.kubernetes.io/part-of: preemptd
images:
  - name: preemptd-kube
    newName: preemptd-kube
    newTag: latest
