# The cluster of the worked example in docs/waiting.md.
cluster: prod
time: 2026-01-04T10:00:00Z
queues:
  - {name: ads, guaranteed: {gpu: 20}}
  - {name: lab, guaranteed: {gpu: 12}}
nodes:
  - {id: n1, capacity: {gpu: 8}}
  - {id: n2, capacity: {gpu: 8}}
  - {id: n3, capacity: {gpu: 8}}
  - {id: n4, capacity: {gpu: 8}}
apps:
  - id: pretrain
    queue: lab
    minContainers: 2
    containers:
      - {id: w1, node: n1, resources: {gpu: 8}, startedAt: 2026-01-01T10:00:00Z}
      - {id: w2, node: n2, resources: {gpu: 8}, startedAt: 2026-01-01T10:00:00Z}
  - id: tune
    queue: ads
    containers:
      - {id: t1, node: n3, resources: {gpu: 8}, startedAt: 2026-01-04T09:40:00Z}
      - {id: t2, node: n4, resources: {gpu: 8}, startedAt: 2026-01-04T09:40:00Z}
  - id: rank
    queue: ads
    requests:
      - {id: r1, resources: {gpu: 2}, pendingSince: 2026-01-04T10:00:00Z}
