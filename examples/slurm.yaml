# A configuration for preemptd-slurm. Check an edit with: preemptd-slurm check FILE
queues:
  - name: vision
    guaranteed: {gpu: 8}
  - name: speech
    guaranteed: {gpu: 8}
  - name: guests

# Slurm accounts. Where Slurm enforces associations, users and groups may be left out.
accounts:
  vision: {queue: vision, groups: [vision]}
  speech: {queue: speech, groups: [speech]}

# Every other job goes here. With no guarantee it can only borrow.
defaultQueue: guests

policy:
  grace: 2m
