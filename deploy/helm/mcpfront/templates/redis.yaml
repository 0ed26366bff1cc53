{{- if not .Values.redis.url }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "mcpfront.metadata" (list $ "redis" "-redis") | nindent 2 }}
spec:
  replicas: 1
  {{- /* Two at once would split the fleet. */}}
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "mcpfront.selector" (list $ "redis") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "mcpfront.selector" (list $ "redis") | nindent 8 }}
    spec:
      {{- include "mcpfront.pod" . | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          securityContext: {{ toJson .Values.securityContext }}
          command: [redis-server]
          args: [--port, "6379", --save, "", --appendonly, "no", --requirepass, $(REDIS_PASSWORD)]
          env:
            {{- include "mcpfront.secretEnv" (list $ "REDIS_PASSWORD" "redis-password") | nindent 12 }}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: redis}
          {{- include "mcpfront.pick" (list .Values.redis "resources") | indent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "mcpfront.metadata" (list $ "redis" "-redis") | nindent 2 }}
spec:
  type: ClusterIP
  selector:
    {{- include "mcpfront.selector" (list $ "redis") | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
{{- end }}
