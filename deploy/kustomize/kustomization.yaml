# Two replicas on a Postgres of your own. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: preemptd
labels:
  - pairs:
      app.kubernetes.io/name: preemptd
    includeSelectors: true
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
images:
  # Set newName and newTag to where you pushed the image.
  - name: preemptd
    newName: preemptd
    newTag: latest
