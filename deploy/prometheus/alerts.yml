# Every replica reports the same figures for a cluster, so each rule takes their
# max before it adds anything up.
groups:
  - name: preemptd-clusters
    rules:
      - alert: PreemptdQueueStarved
        # A wait for cheaper room is meant, and ends by itself. While a cluster has
        # any, only a queue that something else holds back is reported.
        expr: |
          max by (cluster, partition, queue) (
            preemptd_queue_starvation_ratio and on (cluster, queue)
              preemptd_unserved_containers{reason=~"backoff|gang_incomplete|round_limit|budget|min_runtime|no_room"}
            or preemptd_queue_starvation_ratio unless on (cluster)
              (preemptd_unserved_containers{reason="not_preempting"} or preemptd_claimed_containers{state="gathering"} > 0)
          ) > 0.05
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Queue {{ $labels.queue }} of {{ $labels.cluster }} has waited 15 minutes
            for room that it is guaranteed.
          description: >-
            Open the cluster in the console and read why the queue's requests wait.
            With budget, min_runtime or no_room, the borrowers are shielded: relax a
            disruption budget, minRuntime or a protected flag. With round_limit, raise
            roundLimit. With gang_incomplete, the gang needs more than can be freed for it.
            With backoff, see PreemptdRoomUnused. If nothing is unserved, check that
            observeOnly is off and that the scheduler carries out kills.

      - alert: PreemptdRoomHeldIdle
        expr: max by (cluster, queue) (preemptd_gathering_idle_resources) > 0
        # Longer than the longest default wait, by when a request that can take victims has.
        for: 7h
        labels:
          severity: warning
        annotations:
          summary: Room in {{ $labels.cluster }} has been held idle for queue {{ $labels.queue }} for 7 hours.
          description: >-
            Room is being gathered for requests that cannot take victims, and what has come free
            so far stands idle. The cluster's Waiting tab in the console names the requests, the
            nodes and the reasons. Lift what shields the containers in the way, or lower
            gatherLimit. A gatherLimit of 0 turns gathering off.

      - alert: PreemptdThrashing
        # One large reclaim leaves the window before the alert is due.
        expr: |
          sum by (cluster) (max by (cluster, queue) (rate(preemptd_work_lost_seconds_total[15m])))
            / (max by (cluster) (avg_over_time(preemptd_running_containers[15m])) > 0)
            > 0.2
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            For 30 minutes, preemption has thrown away over a fifth of the running
            time of {{ $labels.cluster }}.
          description: >-
            Run preemptd report --since 1h to see who takes from whom. If queues take
            from each other in turn, raise tolerance or minRuntime. If short bursts of
            demand evict long jobs, raise patience. If the victims could save their work,
            have them checkpoint and give them the grace that they need. Try a change on a
            stored decision with preemptd replay first. The override observeOnly stops all
            kills at once.

      - alert: PreemptdRoomUnused
        expr: |
          sum by (cluster) (max by (cluster, queue) (increase(preemptd_claims_wasted_total[15m])))
            > sum by (cluster) (max by (cluster, queue) (increase(preemptd_claims_total{outcome="met"}[15m])))
          and
          sum by (cluster) (max by (cluster, queue, outcome) (increase(preemptd_preemptions_total{outcome!="cancelled"}[15m])))
            >= 5
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            Containers of {{ $labels.cluster }} are being preempted, yet most of the
            room that is claimed goes unused.
          description: >-
            The scheduler is not starting the claimants where room was freed. Either it
            does not hold the room that claims name, so that the victims' replacements take
            it back, or it has a placement rule that the snapshot does not show. Look at the
            dropped claims in GET /claims, and state the rule in the requests' nodeSelector
            or nodes.

      - alert: PreemptdStuckKills
        expr: max by (cluster) (increase(preemptd_stuck_kills_total[30m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A kill in {{ $labels.cluster }} was ordered and never carried out.
          description: >-
            A container was still running stuckAfter after its kill, so the kill was
            cancelled and other victims may pay instead. Find it with preemptd history
            --state cancelled, and look at its node and at the scheduler's log. If
            containers are only slow to stop, have the scheduler send terminatingSince, or
            raise stuckAfter.

      - alert: PreemptdDrainBlocked
        expr: max by (cluster) (preemptd_notices{code="drain_blocked"}) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A node of {{ $labels.cluster }} will not be empty by its drainBy.
          description: >-
            It has containers that a drain leaves alone: protected ones, those with no queue,
            or those that a budget guards. The cluster's overview in the console names the node
            and the containers. Move them by hand, lift what shields them, or put off the drain.

      - alert: PreemptdSchedulerSilent
        expr: max by (cluster) (preemptd_last_decision_age_seconds) > max by (cluster) (preemptd_max_gap_seconds)
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: The last decision for {{ $labels.cluster }} has expired, and no other has been made.
          description: >-
            Nothing is being preempted, so no guarantee is enforced. Check that the
            scheduler runs and can reach the service, then look for refusals of /decide in
            preemptd_http_requests_total: 401 or 403 is its token, 409 a stale epoch or clock,
            and 422 an invalid snapshot. When it returns, every open warning starts again with
            a full grace. A retired cluster leaves the metrics after 7 days; silence it until
            then.

  - name: preemptd-service
    rules:
      - alert: PreemptdDatabaseErrors
        expr: preemptd_database_up == 0 or increase(preemptd_database_errors_total[2m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Replica {{ $labels.instance }} has had database errors for 5 minutes.
          description: >-
            Rounds that cannot be stored are refused and order nothing. The replica's log
            has Postgres's own message: check that it is up, has disk and accepts more
            connections. The service recovers without a restart. While no replica can read
            the database, the alerts about clusters have no data and cannot fire.

      - alert: PreemptdDown
        expr: up{job="preemptd"} == 0 or absent(up{job="preemptd"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape preemptd{{ with $labels.instance }} at {{ . }}{{ end }}.
          description: >-
            Read the error on Prometheus's targets page. A 401 means that its viewer token is
            missing, expired or revoked. Otherwise start the replica again: it keeps no state,
            and any other can serve its clusters meanwhile.
