apiVersion: v1
kind: Service
metadata:
  {{- include "mcpfront.metadata" (list $ "frontend" "") | nindent 2 }}
  {{- include "mcpfront.pick" (list .Values.service "annotations") | indent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "mcpfront.selector" (list $ "frontend") | nindent 4 }}
  ports:
    - {name: mcp, port: {{ int .Values.service.port }}, targetPort: mcp}
{{- /* These are apart so that service.type cannot expose them. */}}
{{- range $name, $port := dict "registry" 9001 "admin" 9002 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "mcpfront.metadata" (list $ $name (printf "-%s" $name)) | nindent 2 }}
spec:
  type: ClusterIP
  selector:
    {{- include "mcpfront.selector" (list $ "frontend") | nindent 4 }}
  ports:
    - {name: {{ $name }}, port: {{ $port }}, targetPort: {{ $name }}}
{{- end }}
