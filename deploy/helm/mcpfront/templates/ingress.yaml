{{- if .Values.ingress.enabled }}
{{- $host := required "ingress.enabled needs ingress.host" .Values.ingress.host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "mcpfront.metadata" (list $ "frontend" "") | nindent 2 }}
  {{- include "mcpfront.pick" (list .Values.ingress "annotations") | indent 2 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- /* The whole host: /sse and /.well-known lie outside the MCP path. */}}
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "mcpfront.name" . }}, port: {name: mcp}}
{{- end }}
