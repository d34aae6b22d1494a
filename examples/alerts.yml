# Prometheus alert rules for `plimsoll run --admin`. Replicas report the same state, hence `max by`.
groups:
  - name: plimsoll
    rules:
      - alert: PlimsollDown
        expr: max by (job) (up{job="plimsoll"}) == 0
        for: 2m
        annotations:
          summary: No replica answers.
      - alert: FlowInTrouble
        expr: max by (app, flow, health) (plimsoll_flow_health{health=~"failing|held|stalled"}) == 1
        for: 5m
        annotations:
          summary: "{{ $labels.flow }} is {{ $labels.health }}."
      - alert: BatchJobHeld
        expr: max by (app, batch_job) (plimsoll_batch_held) == 1
        for: 5m
        annotations:
          summary: "{{ $labels.batch_job }} is held."
      - alert: FlowDidNotRun
        expr: time() - max by (app, flow) (plimsoll_flow_next_run_timestamp_seconds) > 600
        annotations:
          summary: "{{ $labels.flow }} was due ten minutes ago."
      - alert: NothingNewForADay
        expr: time() - max by (app, flow) (plimsoll_flow_last_found_timestamp_seconds) > 86400
        annotations:
          summary: "{{ $labels.flow }} has found nothing since yesterday."
      - alert: FlowBehind
        expr: max by (app, flow) (plimsoll_flow_lag_seconds) > 900
        annotations:
          summary: "An item of {{ $labels.flow }} has waited for {{ $value | humanizeDuration }}."
      - alert: ItemsParked
        expr: max by (app, flow) (plimsoll_flow_parked_items) > 0
        annotations:
          summary: "{{ $labels.flow }} has {{ $value }} parked items."
      - alert: FloorHeldDown
        expr: max by (app, flow) (plimsoll_flow_open_writers) > 0
        for: 30m
        annotations:
          summary: "An open transaction makes {{ $labels.flow }} reread more and more rows."
