{{- if not .Values.redis.url }}
{{- /* An upgrade with --reuse-values from an earlier release has no such key. */}}
{{- $volume := .Values.redis.persistence | default dict }}
{{- $pod := . }}
{{- if $volume.enabled }}
{{- /* The volume must be writable for the pod's group. */}}
{{- $context := merge (deepCopy .Values.podSecurityContext) (dict "fsGroup" (.Values.podSecurityContext.runAsGroup | default 65532)) }}
{{- $pod = dict "Values" (set (deepCopy .Values) "podSecurityContext" $context) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "mcpfront.metadata" (list $ "redis" "-redis") | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size | default "1Gi" | quote }}}
---
{{- end }}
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
        {{- include "mcpfront.labels" (list $ "redis") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "mcpfront.pod" $pod | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          securityContext: {{ toJson .Values.securityContext }}
          command: [redis-server]
          {{- if $volume.enabled }}
          args: [--port, "6379", --save, "", --appendonly, "yes", --dir, /data, --requirepass, $(REDIS_PASSWORD)]
          volumeMounts:
            - {name: data, mountPath: /data}
          {{- else }}
          args: [--port, "6379", --save, "", --appendonly, "no", --requirepass, $(REDIS_PASSWORD)]
          {{- end }}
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
      {{- if $volume.enabled }}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ include "mcpfront.name" . }}-redis}
      {{- end }}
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
