# Alerts for mcpfront, as a rule file of Prometheus. Each job and namespace is taken for one fleet.
groups:
  - name: mcpfront
    rules:
      # One replica is enough, because those that have not called an instance yet count it as healthy.
      - alert: McpfrontBackendDown
        expr: min by (namespace, job, mcpfront_backend) (mcpfront_instances{health="healthy"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The backend {{ $labels.mcpfront_backend }} has no healthy instance."
          description: At least one replica reaches none. Its status page has the cause beside the tools.
      - alert: McpfrontInternalErrors
        expr: |
          sum by (namespace, job) (rate(mcp_server_operation_duration_seconds_count{error_type="-32603"}[5m]))
            / sum by (namespace, job) (rate(mcp_server_operation_duration_seconds_count[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests end with an internal error.
          description: The dashboard shows which backend, and the log has each cause under its reference.
      - alert: McpfrontOverloaded
        expr: sum by (namespace, job, reason) (rate(mcpfront_refusals_total{reason=~"bytes_in_flight|backend_busy|backend_timeout|unhealthy"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Calls keep failing with the reason {{ $labels.reason }}."
          description: A limit is reached, a backend is too slow, or nobody reads the audit log.
      - alert: McpfrontRedisDown
        expr: mcpfront_redis_connected == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The replica {{ $labels.instance }} cannot use Redis."
          description: Plain calls go on. Listeners, tasks, confirmations and new backends are held up.
      - alert: McpfrontConfigRefused
        expr: max by (namespace, job) (mcpfront_config_reload_refused) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A changed config was refused.
          description: The old settings and tokens are in force, and a replica that restarts will not start. The status page names the line.
      - alert: McpfrontCannotWatchServices
        expr: max by (namespace, job) (mcpfront_backends_from_problems{source="watch"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica cannot watch Kubernetes Services.
          description: It keeps the backends that it has, and misses changes. The status page has the cause.
      - alert: McpfrontTeamMistake
        expr: max by (namespace, job, source) (mcpfront_backends_from_problems{source!="watch"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "A team's {{ $labels.source }} is not in use as it stands."
          description: Its last good version is lost at the next restart. The status page names it.
      - alert: McpfrontAdaptHasProblems
        expr: max by (namespace, job) (mcpfront_instances{mcpfront_backend="backends_from", health="healthy"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: An adapt process has a failing watch, or a team's mistake.
          description: The status page has them under the backend backends_from.
      - alert: McpfrontReplicasDisagree
        expr: max by (namespace, job) (mcpfront_catalog_entries{kind="tool"}) != min by (namespace, job) (mcpfront_catalog_entries{kind="tool"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The replicas list different numbers of tools.
          description: Compare their status pages.
