{{- if .Values.httpRoute.enabled }}
{{- if not .Values.httpRoute.parentRefs }}{{ fail "httpRoute.enabled needs httpRoute.parentRefs" }}{{ end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "mcpfront.metadata" (list $ "frontend" "") | nindent 2 }}
spec:
  {{- include "mcpfront.pick" (list .Values.httpRoute "parentRefs" "hostnames") | indent 2 }}
  rules:
    - backendRefs:
        - {name: {{ include "mcpfront.name" . }}, port: {{ int .Values.service.port }}}
      {{- /* Zero turns off the gateway's limit, which would cut listeners. */}}
      timeouts: {request: 0s}
{{- end }}
