{{- if hasKey (.Values.files | default dict) "mcpfront.yaml" }}{{ fail "files cannot hold mcpfront.yaml: that file is made from config" }}{{ end -}}
{{/* A Secret, since redis.url and config can hold credentials. */ -}}
apiVersion: v1
kind: Secret
metadata:
  {{- include "mcpfront.metadata" (list $ "frontend" "-config") | nindent 2 }}
data:
  mcpfront.yaml: {{ include "mcpfront.config" . | b64enc }}
  {{- range $name, $text := .Values.files }}
  {{ quote $name }}: {{ b64enc $text | quote }}
  {{- end }}
