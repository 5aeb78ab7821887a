# batch has borrowed the half of the node that is guaranteed to ads, and ads now needs it.
cluster: prod
time: 2026-01-01T10:00:00Z # Leave this out to decide for the present.

queues:
  - name: ads
    guaranteed: {gpu: 4}
  - name: batch
    guaranteed: {gpu: 4}

nodes:
  - id: n1
    capacity: {gpu: 8, cpu: 64}

apps:
  - id: sweep
    queue: batch
    containers:
      - id: c1
        node: n1
        resources: {gpu: 4, cpu: 8}
        startedAt: 2026-01-01T02:00:00Z
      - id: c2
        node: n1
        resources: {gpu: 4, cpu: 8}
        startedAt: 2026-01-01T09:50:00Z
  - id: rank
    queue: ads
    requests:
      - id: r1
        resources: {gpu: 4, cpu: 8}
