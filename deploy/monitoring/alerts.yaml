# Prometheus alerting rules for Muster. docs/operating.md says what to do about each.
groups:
  - name: muster
    rules:
      - alert: MusterServiceNotReady
        # A service whose replicas have all gone reports nothing, so it is compared with the last hour.
        expr: >-
          max by (service) (max_over_time(muster_service_ready[1h]))
          unless max by (service) (muster_service_ready) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.service }} is ready.
      - alert: MusterServiceHasProblems
        expr: max by (service) (muster_service_problems) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The service {{ $labels.service }} has a problem, which "muster status" names.
      - alert: MusterCallsFailing
        expr: >-
          sum(rate(muster_refusals_total{reason=~"internal|unavailable"}[5m]))
          / sum(rate(muster_call_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of calls fail with a server error.
      - alert: MusterCallsSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (rate(muster_call_duration_seconds_bucket{long_running="false"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One call in a hundred takes over a second.
      - alert: MusterOverloaded
        expr: sum by (service, bottleneck) (rate(muster_overload_refusals_total[5m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The service {{ $labels.service }} refuses calls because of overload ({{ $labels.bottleneck }}).
      - alert: MusterOutboxBehind
        expr: max by (service) (min_over_time(muster_outbox_lag_events[5m])) > 100
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The events of {{ $labels.service }} are not reaching NATS.
      - alert: MusterConsumerBehind
        expr: max by (service, consumer) (min_over_time(muster_consumer_lag_events[10m])) > 100
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The consumer {{ $labels.consumer }} of {{ $labels.service }} is not keeping up.
      - alert: MusterLeasesNotEnding
        expr: max(muster_overdue_leases) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Expired leases are not being released, so their issues do not become ready again.
      - alert: MusterLeasesExpiring
        expr: sum(increase(muster_events_total{type="LeaseExpired"}[15m])) > 10
        labels: { severity: info }
        annotations:
          summary: Agents are crashing or losing their connection while they hold leases.
