{{- /* A component that watches Services may list and watch them, and write Events, in its namespaces alone. */}}
{{- range $component, $values := dict "frontend" .Values "adapt" (and (.Values.adapt).enabled .Values.adapt | default dict) }}
{{- with $watched := include "mcpfront.watched" $values }}
{{- $metadata := include "mcpfront.metadata" (list $ $component (ternary "-adapt" "" (eq $component "adapt"))) | fromYaml }}
{{- if not $values.serviceAccountName }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- toYaml $metadata | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
{{- range $namespace := ternary list (splitList "," $watched) (eq (toString ($.Values.rbac).create) "false") }}
{{- $kind := ternary "ClusterRole" "Role" (eq $namespace "*") }}
{{- /* A release of the same name in another namespace may watch the same Services. */}}
{{- $role := dict "name" (printf "%s:%s" $.Release.Namespace $metadata.name) "labels" $metadata.labels }}
{{- if ne $namespace "*" }}{{ $_ := set $role "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $role | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $role | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $role.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $values.serviceAccountName | default $metadata.name | quote }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end }}
