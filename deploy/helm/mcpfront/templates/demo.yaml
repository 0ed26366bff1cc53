{{- if .Values.demo.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "mcpfront.metadata" (list $ "demo" "-demo") | nindent 2 }}
spec:
  {{- /* Its data is in memory, so a second pod would disagree. */}}
  replicas: 1
  selector:
    matchLabels:
      {{- include "mcpfront.selector" (list $ "demo") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "mcpfront.labels" (list $ "demo") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "mcpfront.pod" . | nindent 6 }}
      containers:
        - name: demo
          {{- include "mcpfront.container" . | nindent 10 }}
          args: [demo, --register, "{{ include "mcpfront.name" . }}-registry:9001", --backend-listen, "0.0.0.0:9100", --advertise-host, $(POD_IP)]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- include "mcpfront.secretEnv" (list $ "MCPFRONT_REGISTER_TOKEN" "registry-token") | nindent 12 }}
            {{- with .Values.demo.env }}{{ toYaml . | nindent 12 }}{{ end }}
          readinessProbe:
            tcpSocket: {port: 9100}
            periodSeconds: 2
          {{- include "mcpfront.pick" (list .Values.demo "resources") | indent 10 }}
{{- end }}
