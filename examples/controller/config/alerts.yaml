# A Prometheus rule file. For the Prometheus Operator, make it the spec of a PrometheusRule.
groups:
  - name: scaleset-pools
    rules:
      - alert: PoolTokenNotDelivered
        # A kubeadm token is replaced about 5 minutes before it expires.
        expr: scaleset_pool_token_pending == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pool_namespace }}/{{ $labels.pool }} has an old join token in Azure, so new instances may not join."
      - alert: PoolPaused
        # A paused pool gets no join tokens, and a kubeadm token expires after 15 minutes.
        expr: scaleset_pool_paused == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pool_namespace }}/{{ $labels.pool }} is paused and gets no join tokens, so new instances may not join."
      - alert: PoolHasTooFewNodes
        expr: scaleset_pool_serving_instances < scaleset_pool_desired_instances
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pool_namespace }}/{{ $labels.pool }} has only {{ $value }} serving instances."
      - alert: PoolStuck
        expr: scaleset_pool_wait_seconds{code!~"RollPaused|OutsideMaintenanceWindow"} > 1800
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pool_namespace }}/{{ $labels.pool }} has been {{ $labels.code }} for over 30 minutes. See its condition Settled."
      - alert: PoolFailing
        # A step that backs off fails only once in 5 minutes.
        expr: max_over_time(scaleset_pool_failing[6m]) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pool_namespace }}/{{ $labels.pool }} keeps failing with {{ $labels.reason }}. See its condition Settled."
      - alert: PoolThrottled
        expr: sum by (pool_namespace, pool) (rate(scaleset_pool_azure_requests_total{result="429"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Azure keeps throttling {{ $labels.pool_namespace }}/{{ $labels.pool }}."
