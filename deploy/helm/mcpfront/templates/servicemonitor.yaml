{{- if .Values.serviceMonitor.enabled }}
{{- $metadata := include "mcpfront.metadata" (list $ "frontend" "") | fromYaml }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge $metadata (dict "labels" (.Values.serviceMonitor.labels | default dict)) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "mcpfront.selector" (list $ "admin") | nindent 6 }}
  endpoints:
    - {port: admin, path: /metrics, interval: {{ .Values.serviceMonitor.interval }}}
{{- end }}
