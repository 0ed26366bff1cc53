{{- if (.Values.adapt).enabled }}
{{- $adapt := .Values.adapt }}
{{- $config := include "mcpfront.adaptConfig" . }}
{{- $selector := include "mcpfront.selector" (list $ "adapt") | fromYaml }}
{{- include "mcpfront.configObjects" (list $ "adapt" "-adapt-config" $config $adapt.files) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "mcpfront.metadata" (list $ "adapt" "-adapt") | nindent 2 }}
spec:
  {{- /* An upgrade with --reuse-values lacks the defaults that are newer than the release. */}}
  replicas: {{ dig "replicas" 2 $adapt | int }}
  {{- /* It has no port for a probe, so an old pod stays while a new one reads its services. */}}
  minReadySeconds: 30
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge dict $selector ($adapt.podLabels | default dict) (.Values.commonLabels | default dict) | toJson }}
      annotations: {{ merge (dict "checksum/config" (include "mcpfront.checksum" (list $ $config $adapt.files))) ($adapt.podAnnotations | default dict) | toJson }}
    spec:
      {{- include "mcpfront.configuredPod" (list $ $adapt "-adapt") | nindent 6 }}
      terminationGracePeriodSeconds: {{ add .Values.drain.seconds 5 }}
      containers:
        - name: adapt
          {{- include "mcpfront.container" . | fromYaml | merge (pick $adapt "image") | toYaml | nindent 10 }}
          args: [adapt, --config, /etc/mcpfront/mcpfront.yaml]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- include "mcpfront.secretEnv" (list $ "REGISTRY_TOKEN" "registry-token") | nindent 12 }}
            {{- with $adapt.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- include "mcpfront.pick" (list $adapt "envFrom" "resources") | indent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/mcpfront, readOnly: true}
            {{- with $adapt.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- with $adapt.sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
