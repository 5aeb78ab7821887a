apiVersion: v2
name: preemptd
description: Queue guarantees with borrowing, whole gangs and careful preemption, on the stock kube-scheduler
version: 0.1.0
kubeVersion: ">=1.30.0-0"
