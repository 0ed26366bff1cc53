{{- if (.Values.prometheusRule).enabled }}
{{- $metadata := include "mcpfront.metadata" (list $ "frontend" "") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge $metadata (dict "labels" (.Values.prometheusRule.labels | default dict)) | toYaml | nindent 2 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if (.Values.dashboard).enabled }}
{{- $metadata := include "mcpfront.metadata" (list $ "frontend" "-dashboard") | fromYaml }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge $metadata (dict "labels" (.Values.dashboard.labels | default (dict "grafana_dashboard" "1"))) | toYaml | nindent 2 }}
data:
  mcpfront.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
