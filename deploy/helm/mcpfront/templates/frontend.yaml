{{- $selector := include "mcpfront.selector" (list $ "frontend") | fromYaml -}}
{{- $checksum := include "mcpfront.checksum" (list $ (include "mcpfront.config" .) .Values.files) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "mcpfront.metadata" (list $ "frontend" "") | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge dict $selector (.Values.podLabels | default dict) (.Values.commonLabels | default dict) | toJson }}
      annotations: {{ merge (dict "checksum/config" $checksum) (.Values.podAnnotations | default dict) | toJson }}
    spec:
      {{- include "mcpfront.configuredPod" (list $ .Values "") | nindent 6 }}
      {{- include "mcpfront.pick" (list .Values "topologySpreadConstraints") | indent 6 }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $selector }}
        {{- end }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add .Values.drain.seconds .Values.drain.delaySeconds 5 }}
      containers:
        - name: frontend
          {{- include "mcpfront.container" . | nindent 10 }}
          args: [serve, --config, /etc/mcpfront/mcpfront.yaml]
          ports:
            - {name: mcp, containerPort: 9000}
            - {name: registry, containerPort: 9001}
            - {name: admin, containerPort: 9002}
          env:
            {{- include "mcpfront.secretEnv" (list $ "MCPFRONT_SECRETS" "secrets") | nindent 12 }}
            {{- include "mcpfront.secretEnv" (list $ "REGISTRY_TOKEN" "registry-token") | nindent 12 }}
            {{- if include "mcpfront.hasClientToken" . }}
            {{- include "mcpfront.secretEnv" (list $ "CLIENT_TOKEN" "client-token") | nindent 12 }}
            {{- end }}
            {{- if not .Values.redis.url }}
            {{- include "mcpfront.secretEnv" (list $ "REDIS_PASSWORD" "redis-password") | nindent 12 }}
            {{- end }}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- include "mcpfront.pick" (list .Values "envFrom" "resources") | indent 10 }}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/mcpfront, readOnly: true}
            {{- with .Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- with .Values.sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
