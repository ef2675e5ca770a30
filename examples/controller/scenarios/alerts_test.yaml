# For "promtool test rules". The pool "bad" has every fault, and "good" only what passes or is intended.
rule_files: [../config/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'scaleset_pool_token_pending{pool_namespace="a",pool="bad"}', values: 1x40}
      - {series: 'scaleset_pool_serving_instances{pool_namespace="a",pool="bad"}', values: 2x40}
      - {series: 'scaleset_pool_desired_instances{pool_namespace="a",pool="bad"}', values: 3x40}
      - {series: 'scaleset_pool_wait_seconds{pool_namespace="a",pool="bad",code="WaitingForDeletion"}', values: 0+60x40}
      - {series: 'scaleset_pool_failing{pool_namespace="a",pool="bad",reason="Failed"}', values: '1 stale _x3 1 stale _x3 1 stale _x3 1 stale _x3 1 stale _x3 1 stale _x3 1 stale _x3 1 stale _x3'}
      - {series: 'scaleset_pool_azure_requests_total{pool_namespace="a",pool="bad",method="GET",result="429"}', values: 0+1x40}
      - {series: 'scaleset_pool_paused{pool_namespace="a",pool="bad"}', values: 1x40}

      - {series: 'scaleset_pool_token_pending{pool_namespace="a",pool="good"}', values: _x38 1x2}
      - {series: 'scaleset_pool_serving_instances{pool_namespace="a",pool="good"}', values: 3x29 2x10}
      - {series: 'scaleset_pool_desired_instances{pool_namespace="a",pool="good"}', values: 3x40}
      - {series: 'scaleset_pool_wait_seconds{pool_namespace="a",pool="good",code="RollPaused"}', values: 0+60x40}
      - {series: 'scaleset_pool_failing{pool_namespace="a",pool="good",reason="Failed"}', values: _x36 1 stale}
      - {series: 'scaleset_pool_azure_requests_total{pool_namespace="a",pool="good",method="GET",result="429"}', values: 0x33 1x6}
      - {series: 'scaleset_pool_paused{pool_namespace="a",pool="good"}', values: _x35 1x5}
    promql_expr_test:
      - expr: count by (alertname, pool) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="PoolTokenNotDelivered",pool="bad"}', value: 1}
          - {labels: '{alertname="PoolHasTooFewNodes",pool="bad"}', value: 1}
          - {labels: '{alertname="PoolPaused",pool="bad"}', value: 1}
          - {labels: '{alertname="PoolStuck",pool="bad"}', value: 1}
          - {labels: '{alertname="PoolFailing",pool="bad"}', value: 1}
          - {labels: '{alertname="PoolThrottled",pool="bad"}', value: 1}
