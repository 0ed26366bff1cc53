{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "mcpfront.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "mcpfront.metadata" (list $ "frontend" "") | nindent 2 }}
data:
  {{- range list "secrets" "client-token" "registry-token" "redis-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
