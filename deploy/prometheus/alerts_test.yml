# Run with: promtool test rules alerts_test.yml
# Instances a and b are replicas of one service, and so report the same clusters.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: starvation must last and be more than slight, and outlives a replica
    interval: 1m
    input_series:
      - series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="ads", instance="a"}'
        values: 0.5x8 stale
      - series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="ads", instance="b"}'
        values: 0.5x20 0x10
      - series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="brief", instance="b"}'
        values: 0.5x10 0 0.5x10
      - series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="slight", instance="a"}'
        values: 0.04x30
      - series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="slight", instance="b"}'
        values: 0.04x30
    promql_expr_test:
      - expr: &QueueStarved 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdQueueStarved", alertstate="firing"})'
        eval_time: 14m
        exp_samples: []
      - expr: *QueueStarved
        eval_time: 16m
        exp_samples:
          - {labels: '{cluster="prod", queue="ads"}', value: 1}
      - expr: *QueueStarved
        eval_time: 22m
        exp_samples: []

  - name: a wait for cheaper room is no starvation to report, and hides none that is
    interval: 1m
    input_series:
      - {series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="patient"}', values: 1x20}
      - {series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="parent"}', values: 1x20}
      - {series: 'preemptd_queue_starvation_ratio{cluster="prod", queue="stopped"}', values: 1x20}
      - {series: 'preemptd_unserved_containers{cluster="prod", queue="patient", reason="not_preempting"}', values: 1x20}
      - {series: 'preemptd_unserved_containers{cluster="prod", queue="stopped", reason="not_preempting"}', values: 1x20}
      - {series: 'preemptd_unserved_containers{cluster="prod", queue="stopped", reason="budget"}', values: 1x20}
      - {series: 'preemptd_queue_starvation_ratio{cluster="ending", queue="ads"}', values: 1x20}
      - {series: 'preemptd_claimed_containers{cluster="ending", state="gathering"}', values: 1x20}
    promql_expr_test:
      - expr: *QueueStarved
        eval_time: 16m
        exp_samples:
          - {labels: '{cluster="prod", queue="stopped"}', value: 1}

  - name: room must be idle, and stay so for longer than a request waits
    interval: 1m
    input_series:
      - series: 'preemptd_gathering_idle_resources{cluster="prod", queue="ads", resource="gpu", instance="a"}'
        values: 4x440
      - series: 'preemptd_gathering_idle_resources{cluster="prod", queue="ads", resource="cpu", instance="a"}'
        values: 32x440
      - series: 'preemptd_gathering_idle_resources{cluster="prod", queue="full", resource="gpu", instance="a"}'
        values: 0x440
      - series: 'preemptd_gathering_idle_resources{cluster="prod", queue="served", resource="gpu", instance="a"}'
        values: 4x360 stale
    promql_expr_test:
      - expr: &RoomHeldIdle 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdRoomHeldIdle", alertstate="firing"})'
        eval_time: 419m
        exp_samples: []
      - expr: *RoomHeldIdle
        eval_time: 430m
        exp_samples:
          - {labels: '{cluster="prod", queue="ads"}', value: 1}

  - name: thrashing is steady loss, not one reclaim or two replicas' reports of a small one
    interval: 1m
    input_series:
      - series: 'preemptd_running_containers{cluster="churn", instance="a"}'
        values: 100x60
      - series: 'preemptd_work_lost_seconds_total{cluster="churn", queue="x", instance="a"}'
        values: 0+900x60
      - series: 'preemptd_work_lost_seconds_total{cluster="churn", queue="y", instance="a"}'
        values: 0+900x60
      - series: 'preemptd_running_containers{cluster="calm", instance="a"}'
        values: 100x60
      - series: 'preemptd_running_containers{cluster="calm", instance="b"}'
        values: 100x60
      - series: 'preemptd_work_lost_seconds_total{cluster="calm", queue="x", instance="a"}'
        values: 0+900x60
      - series: 'preemptd_work_lost_seconds_total{cluster="calm", queue="x", instance="b"}'
        values: 0+900x60
      - series: 'preemptd_running_containers{cluster="reclaim", instance="a"}'
        values: 100x60
      - series: 'preemptd_work_lost_seconds_total{cluster="reclaim", queue="x", instance="a"}'
        values: 0x15 5000000x45
    promql_expr_test:
      - expr: &Thrashing 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdThrashing", alertstate="firing"})'
        eval_time: 29m
        exp_samples: []
      - expr: *Thrashing
        eval_time: 50m
        exp_samples:
          - {labels: '{cluster="churn"}', value: 1}

  - name: wasted claims matter only when containers paid for them
    interval: 1m
    input_series:
      - series: 'preemptd_claims_total{cluster="wasted", queue="x", outcome="met"}'
        values: 0+1x60
      - series: 'preemptd_claims_wasted_total{cluster="wasted", queue="x"}'
        values: 0+2x60
      - series: 'preemptd_preemptions_total{cluster="wasted", queue="y", outcome="killed"}'
        values: 0+3x60
      - series: 'preemptd_claims_total{cluster="used", queue="x", outcome="met"}'
        values: 0+2x60
      - series: 'preemptd_claims_wasted_total{cluster="used", queue="x"}'
        values: 0+1x60
      - series: 'preemptd_preemptions_total{cluster="used", queue="y", outcome="killed"}'
        values: 0+3x60
      - series: 'preemptd_claims_total{cluster="spared", queue="x", outcome="met"}'
        values: 0+1x60
      - series: 'preemptd_claims_wasted_total{cluster="spared", queue="x"}'
        values: 0+2x60
      - series: 'preemptd_preemptions_total{cluster="spared", queue="y", outcome="cancelled"}'
        values: 0+3x60
    promql_expr_test:
      - expr: &RoomUnused 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdRoomUnused", alertstate="firing"})'
        eval_time: 29m
        exp_samples: []
      - expr: *RoomUnused
        eval_time: 50m
        exp_samples:
          - {labels: '{cluster="wasted"}', value: 1}

  - name: the first stuck kill is seen, and an old one that a new replica reports is not
    interval: 1m
    input_series:
      - series: 'preemptd_stuck_kills_total{cluster="prod", instance="a"}'
        values: 0x5 1x50
      - series: 'preemptd_stuck_kills_total{cluster="prod", instance="b"}'
        values: _x40 1x15
    promql_expr_test:
      - expr: &StuckKills 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdStuckKills", alertstate="firing"})'
        eval_time: 5m
        exp_samples: []
      - expr: *StuckKills
        eval_time: 7m
        exp_samples:
          - {labels: '{cluster="prod"}', value: 1}
      - expr: *StuckKills
        eval_time: 45m
        exp_samples: []

  - name: only a drain's notice is a blocked drain
    interval: 1m
    input_series:
      - series: 'preemptd_notices{cluster="prod", code="drain_blocked", instance="a"}'
        values: 2x5 stale
      - series: 'preemptd_notices{cluster="other", code="no_effect", instance="a"}'
        values: 1x10
    promql_expr_test:
      - expr: &DrainBlocked 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdDrainBlocked", alertstate="firing"})'
        eval_time: 3m
        exp_samples:
          - {labels: '{cluster="prod"}', value: 1}
      - expr: *DrainBlocked
        eval_time: 8m
        exp_samples: []

  - name: silence is measured against each cluster's own maxGap
    interval: 1m
    input_series:
      - series: 'preemptd_last_decision_age_seconds{cluster="prod", instance="a"}'
        values: 5+60x10 5x10
      - series: 'preemptd_max_gap_seconds{cluster="prod", instance="a"}'
        values: 120x20
      - series: 'preemptd_last_decision_age_seconds{cluster="slow", instance="a"}'
        values: 5+60x20
      - series: 'preemptd_max_gap_seconds{cluster="slow", instance="a"}'
        values: 1800x20
    promql_expr_test:
      - expr: &SchedulerSilent 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdSchedulerSilent", alertstate="firing"})'
        eval_time: 4m
        exp_samples: []
      - expr: *SchedulerSilent
        eval_time: 6m
        exp_samples:
          - {labels: '{cluster="prod"}', value: 1}
      - expr: *SchedulerSilent
        eval_time: 12m
        exp_samples: []

  - name: an outage or steady errors alert, and one error does not
    interval: 1m
    input_series:
      - series: 'preemptd_database_up{instance="cut-off"}'
        values: 1 0x10 1x10
      - series: 'preemptd_database_up{instance="flaky"}'
        values: 1x20
      - series: 'preemptd_database_errors_total{instance="flaky"}'
        values: 0+1x10 10x10
      - series: 'preemptd_database_errors_total{instance="once"}'
        values: 0x3 1x20
    promql_expr_test:
      - expr: &DatabaseErrors 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdDatabaseErrors", alertstate="firing"})'
        eval_time: 4m
        exp_samples: []
      - expr: *DatabaseErrors
        eval_time: 8m
        exp_samples:
          - {labels: '{instance="cut-off"}', value: 1}
          - {labels: '{instance="flaky"}', value: 1}
      - expr: *DatabaseErrors
        eval_time: 15m
        exp_samples: []

  - name: a replica that cannot be scraped alerts, and so does having no target
    interval: 1m
    input_series:
      - series: 'up{job="preemptd", instance="a"}'
        values: 0x10 stale
      - series: 'up{job="preemptd", instance="b"}'
        values: 1x10 stale
    promql_expr_test:
      - expr: &Down 'count without (alertname, alertstate, severity) (ALERTS{alertname="PreemptdDown", alertstate="firing"})'
        eval_time: 4m
        exp_samples: []
      - expr: *Down
        eval_time: 6m
        exp_samples:
          - {labels: '{job="preemptd", instance="a"}', value: 1}
      - expr: *Down
        eval_time: 20m
        exp_samples:
          - {labels: '{job="preemptd"}', value: 1}
