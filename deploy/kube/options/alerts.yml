# Rules for Prometheus. With several clusters in one Prometheus, add their label to each aggregation.
groups:
  - name: preemptd-kube
    rules:
      - alert: PreemptdKubeNotDeciding
        expr: absent(sum(rate(preemptd_kube_rounds_total{result="decided"}[5m])) > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No bridge is getting decisions, so no guarantee is enforced.
      - alert: PreemptdKubeConfigInvalid
        expr: preemptd_kube_config_valid == 0 and preemptd_kube_leader == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The ConfigMap preemptd-kube is not in force. Its Events say why.
      - alert: PreemptdKubeWritesFailing
        expr: sum by (action) (rate(preemptd_kube_writes_total{result=~"failed|refused"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps refusing the bridge's writes. The bridge's log says why.
      - alert: PreemptdKubePodsPassUngated
        expr: sum(increase(preemptd_kube_ungated_pods_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Pods were made with no gate in a namespace that has admission. Check that the API server reaches the bridge's pods on admission.port.
