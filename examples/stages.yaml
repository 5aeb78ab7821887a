# The cluster of the worked examples in docs/engine.md.
cluster: prod
time: 2026-01-01T10:00:00Z
queues:
  - {name: ads, guaranteed: {gpu: 8}}
  - {name: batch, guaranteed: {gpu: 4}}
  - {name: lab, guaranteed: {gpu: 4}}
nodes:
  - {id: n1, capacity: {gpu: 8}}
  - {id: n2, capacity: {gpu: 8}}
apps:
  - id: sweep
    queue: batch
    containers:
      - {id: c1, node: n1, resources: {gpu: 4}, startedAt: 2026-01-01T02:00:00Z}
      - {id: c2, node: n1, resources: {gpu: 4}, startedAt: 2026-01-01T09:50:00Z}
      - {id: c3, node: n2, resources: {gpu: 2}, startedAt: 2026-01-01T09:59:00Z}
      - {id: c4, node: n2, resources: {gpu: 2}, startedAt: 2026-01-01T09:00:00Z}
  - id: probe
    queue: lab
    containers:
      - {id: p1, node: n2, resources: {gpu: 4}, startedAt: 2026-01-01T09:59:50Z}
    requests:
      - {id: more, resources: {gpu: 4}}
  - id: rank
    queue: ads
    requests:
      - {id: r1, resources: {gpu: 4}}
