{{/* The prefix of every name. It leaves room for "-registry" in a DNS label, which starts with a letter. */}}
{{- define "mcpfront.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if regexMatch "^[0-9]" $name -}}
{{- $name = printf "mcpfront-%s" $name -}}
{{- else if not (contains "mcpfront" $name) -}}
{{- $name = printf "%s-mcpfront" $name -}}
{{- end -}}
{{- .Values.fullnameOverride | default $name | trunc 54 | trimAll "-" -}}
{{- end -}}

{{- define "mcpfront.secretName" -}}
{{- .Values.existingSecret | default (include "mcpfront.name" .) -}}
{{- end -}}

{{/* Not empty if clients can use the chart's token. */}}
{{- define "mcpfront.hasClientToken" -}}
{{- if and .Values.clientToken.enabled (not (kindIs "string" (.Values.config).auth)) }}true{{ end -}}
{{- end -}}

{{/* Takes (list $ component). */}}
{{- define "mcpfront.selector" -}}
app.kubernetes.io/name: mcpfront
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{/* An object's name and labels. Takes (list $ component suffix). */}}
{{- define "mcpfront.metadata" -}}
{{- $root := first . -}}
name: {{ include "mcpfront.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- $chart := dict
    "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service
    "helm.sh/chart" (printf "mcpfront-%s" $root.Chart.Version | replace "+" "_") }}
  {{- merge (include "mcpfront.labels" (initial .) | fromYaml) $chart | toYaml | nindent 2 }}
{{- end -}}

{{/* The labels of a pod. Takes (list $ component). */}}
{{- define "mcpfront.labels" -}}
{{- merge (include "mcpfront.selector" . | fromYaml) ((first .).Values.commonLabels | default dict) | toYaml -}}
{{- end -}}

{{/* The values of the given keys, if not empty. Takes (list values key...). */}}
{{- define "mcpfront.pick" -}}
{{- $values := first . -}}
{{- range $key := rest . -}}
{{- with get $values $key }}
{{ dict $key . | toYaml }}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* What all pods share. Service links are off, as they would set MCPFRONT_* variables. */}}
{{- define "mcpfront.pod" -}}
enableServiceLinks: false
securityContext: {{ toJson .Values.podSecurityContext }}
{{- include "mcpfront.pick" (list .Values "imagePullSecrets" "nodeSelector" "tolerations") }}
{{- end -}}

{{/* What the containers that run mcpfront share. */}}
{{- define "mcpfront.container" -}}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) -}}
image: {{ list $image .Values.image.digest | compact | join "@" | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{ toJson .Values.securityContext }}
{{- end -}}

{{/* A variable from the Secret. Takes (list $ variable key). */}}
{{- define "mcpfront.secretEnv" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: {name: {{ include "mcpfront.secretName" (first .) | quote }}, key: {{ last . }}}
{{- end -}}

{{/* The namespaces whose Services a component watches, separated by commas. Takes its values. */}}
{{- define "mcpfront.watched" -}}
{{- $namespaces := ((((.config).backends_from).kubernetes).namespaces) | default list -}}
{{- if not (kindIs "slice" $namespaces) }}{{ fail "backends_from.kubernetes.namespaces must be a list; with --set, write {shop,billing}" }}{{ end -}}
{{- if has "*" $namespaces }}*{{ else }}{{ $namespaces | uniq | join "," }}{{ end -}}
{{- end -}}

{{/* What the pods that read a config have besides their own container. Takes (list $ values suffix). */}}
{{- define "mcpfront.configuredPod" -}}
{{- $values := index . 1 -}}
{{- $name := printf "%s%s" (include "mcpfront.name" (first .)) (last .) -}}
{{- $watches := include "mcpfront.watched" $values -}}
{{ include "mcpfront.pod" (first .) }}
automountServiceAccountToken: {{ not (empty $watches) }}
{{- with $values.serviceAccountName | default ($watches | empty | ternary "" $name) }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- include "mcpfront.pick" (list $values "priorityClassName" "affinity" "initContainers") }}
volumes:
  - name: config
    projected:
      sources:
        - configMap: {name: {{ $name }}-config}
        - secret: {name: {{ $name }}-config}
  {{- with $values.volumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
