{{- if .Values.networkPolicy.enabled }}
{{- if and .Values.serviceMonitor.enabled (not .Values.networkPolicy.adminFrom) }}
{{- fail "Prometheus could not reach the admin port: name it in networkPolicy.adminFrom" }}
{{- end }}
{{- $peers := dict }}
{{- range $component := list "frontend" "demo" "adapt" }}
{{- $labels := include "mcpfront.selector" (list $ $component) | fromYaml }}
{{- $_ := set $peers $component (list (dict "podSelector" (dict "matchLabels" $labels))) }}
{{- end }}

{{- $frontend := list }}
{{- range $port := list "mcp" "registry" "admin" }}
{{- /* A rule without peers would admit everybody. */}}
{{- with get $.Values.networkPolicy (printf "%sFrom" $port) }}
{{- $frontend = append $frontend (dict "from" . "ports" (list (dict "port" $port))) }}
{{- end }}
{{- end }}

{{- $rules := dict }}
{{- if not .Values.redis.url }}
{{- $_ := set $rules "redis" (list (dict "from" $peers.frontend)) }}
{{- end }}
{{- range $component := list "demo" "adapt" }}
{{- if (get $.Values $component | default dict).enabled }}
{{- $_ := set $rules $component (list (dict "from" $peers.frontend)) }}
{{- $frontend = append $frontend (dict "from" (get $peers $component) "ports" (list (dict "port" "registry"))) }}
{{- end }}
{{- end }}

{{- range $component, $ingress := set $rules "frontend" $frontend }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "mcpfront.metadata" (list $ $component (printf "-%s" $component)) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "mcpfront.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- toYaml $ingress | nindent 4 }}
{{- end }}
{{- end }}
