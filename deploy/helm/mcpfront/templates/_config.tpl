{{/* The frontends' config file: .Values.config, and what the chart decides. */}}
{{- define "mcpfront.config" -}}
{{- $config := deepCopy (.Values.config | default dict) -}}

{{- $instead := dict
  "listen" "service.port" "registry_listen" "the Service -registry" "admin_listen" "the Service -admin"
  "redis" "redis.url" "secrets" "existingSecret" "drain" "drain.seconds" "drain_delay" "drain.delaySeconds" -}}
{{- range $key, $value := $instead -}}
{{- if hasKey $config $key }}{{ fail (printf "config.%s is set by the chart: use %s" $key $value) }}{{ end -}}
{{- end -}}
{{- if ge (int .Values.drain.delaySeconds) (int .Values.drain.seconds) -}}
{{- fail "drain.delaySeconds is the first part of drain.seconds, so it must be smaller" -}}
{{- end -}}

{{- if not (kindIs "string" $config.auth) -}}
{{- $auth := $config.auth | default dict -}}
{{- if .Values.clientToken.enabled -}}
{{- $token := dict "name" "default" "token" "${CLIENT_TOKEN}" "scopes" (.Values.clientToken.scopes | default list) -}}
{{- $_ := set $auth "tokens" (append ($auth.tokens | default list) $token) -}}
{{- end -}}
{{- if not (or $auth.tokens $auth.oidc $auth.issuers) -}}
{{- fail "nobody could call: set clientToken.enabled, config.auth.tokens or config.auth.issuers, or let everybody in with config.auth=none" -}}
{{- end -}}
{{- if and $auth.oidc (not $config.public_url) }}{{ fail "config.auth.oidc needs config.public_url" }}{{ end -}}
{{- if and $auth.issuers (not $config.public_url) }}{{ fail "config.auth.issuers needs config.public_url" }}{{ end -}}
{{- $_ := set $config "auth" $auth -}}
{{- end -}}

{{- dict
  "listen" ":9000" "registry_listen" ":9001" "admin_listen" ":9002"
  "redis" (.Values.redis.url | default (printf "redis://:${REDIS_PASSWORD}@%s-redis:6379" (include "mcpfront.name" .)))
  "registry_tokens" (append ($config.registry_tokens | default list) (dict "token" "${REGISTRY_TOKEN}"))
  "drain" (printf "%ds" (int .Values.drain.seconds))
  "drain_delay" (printf "%ds" (int .Values.drain.delaySeconds))
  | mergeOverwrite $config | toYaml -}}
{{- end -}}

{{/* The config file of the adapt Deployment. */}}
{{- define "mcpfront.adaptConfig" -}}
{{- $config := deepCopy (.Values.adapt.config | default dict) -}}
{{- $own := dict
  "register" (list (printf "%s-registry:9001" (include "mcpfront.name" .))) "register_token" "${REGISTRY_TOKEN}"
  "backend_listen" "0.0.0.0:9100" "advertise_host" "${POD_IP}" "drain" (printf "%ds" (int .Values.drain.seconds)) -}}
{{- range $key, $_ := $own -}}
{{- if hasKey $config $key }}{{ fail (printf "adapt.config.%s is set by the chart" $key) }}{{ end -}}
{{- end -}}
{{- if not (or $config.backends $config.backends_from) }}{{ fail "adapt.enabled needs adapt.config.backends or adapt.config.backends_from" }}{{ end -}}
{{- mergeOverwrite $config $own | toYaml -}}
{{- end -}}

{{/* Changes with all of a config that only a start reads. Takes (list $ text files). */}}
{{- define "mcpfront.checksum" -}}
{{- $config := index . 1 | fromYaml -}}
{{- if (first .).Values.restartOnChange -}}
{{- toJson (rest .) | sha256sum -}}
{{- else -}}
{{- omit $config "auth" "registry_tokens" "search" "views" "rate_limits" "policies" "backends" "backends_from" "log_level" "register_token" | toJson | sha256sum -}}
{{- end -}}
{{- end -}}

{{/*
Moves the secrets that are written out in .map to .found, and leaves a reference to a file in the place of each.
.path names the map, and .all says that each of its values is a secret. A text with a reference of its own stays.
*/}}
{{- define "mcpfront.hide" -}}
{{- $in := . -}}
{{- range $key, $value := .map -}}
  {{- $path := printf "%s.%s" $in.path $key -}}
  {{- if kindIs "map" $value -}}
    {{- include "mcpfront.hide" (dict "map" $value "path" $path "found" $in.found "all" (has $key (list "headers" "list_headers" "env"))) -}}
  {{- else if and (eq $key "command") (kindIs "slice" $value) -}}
    {{- $words := list -}}
    {{- range $word := $value -}}
      {{- $before := last $words | default "" | toString -}}
      {{- $secret := "(?i)^[a-z_.-]*(token|secret|password|key)" -}}
      {{- if or (regexMatch "//.*@" (toString $word)) (regexMatch (print $secret "=") (toString $word)) (and (hasPrefix "-" $before) (regexMatch (print $secret "$") $before)) -}}
        {{- $word = include "mcpfront.reference" (list $in.found $path $word) -}}
      {{- end -}}
      {{- $words = append $words $word -}}
    {{- end -}}
    {{- $_ := set $in.map $key $words -}}
  {{- else if kindIs "slice" $value -}}
    {{- range $item := $value -}}
      {{- if kindIs "map" $item -}}
        {{- /* A pod may see the new Secret beside the old config, so no file is named by a place in a list. */ -}}
        {{- $id := $item.name | default (omit $item "token" | toJson | sha256sum | trunc 8) -}}
        {{- include "mcpfront.hide" (dict "map" $item "path" (printf "%s.%v" $path $id) "found" $in.found) -}}
      {{- end -}}
    {{- end -}}
  {{- else if kindIs "invalid" $value -}}
  {{- else if or $in.all (has $key (list "token" "register_token" "client_secret" "private_key")) -}}
    {{- $_ := set $in.map $key (include "mcpfront.reference" (list $in.found $path $value)) -}}
  {{- else if has $key (list "redis" "spec" "base_url" "url" "token_url" "jwks_url") -}}
    {{- $url := toString $value -}}
    {{- range $pattern := list "//.*@" "[?].+" -}}
      {{- with regexFind $pattern $url | trimPrefix "//" -}}
        {{- $url = replace . (include "mcpfront.reference" (list $in.found $path .)) $url -}}
      {{- end -}}
    {{- end -}}
    {{- $_ := set $in.map $key $url -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{/* Adds a value to the files, and gives what stands for it. Takes (list files name value). */}}
{{- define "mcpfront.reference" -}}
{{- $text := ternary (last .) (toJson (last .)) (kindIs "string" (last .)) -}}
{{- if or (contains "${" $text) (not (trim $text)) -}}
{{- $text -}}
{{- else -}}
{{- $file := regexReplaceAll "[^A-Za-z0-9_.-]" (index . 1) "_" | trunc 200 -}}
{{- if hasKey (first .) $file }}{{ $file = printf "%s.%d" $file (len (first .)) }}{{ end -}}
{{- $_ := set (first .) $file $text -}}
{{- printf "${file:%s}" $file -}}
{{- end -}}
{{- end -}}

{{/* A config as a ConfigMap, and its secrets and the files beside it as a Secret. Takes (list $ component suffix text files). */}}
{{- define "mcpfront.configObjects" -}}
{{- $metadata := include "mcpfront.metadata" (slice . 0 3) -}}
{{- $config := index . 3 | fromYaml -}}
{{- $files := deepCopy (last . | default dict) -}}
{{- if hasKey $files "mcpfront.yaml" }}{{ fail "files cannot hold mcpfront.yaml: that file is made from config" }}{{ end -}}
{{- include "mcpfront.hide" (dict "map" $config "path" ".secret" "found" $files) -}}
{{- if gt (values $files | join "" | len) 1048576 -}}
{{- fail "files has over 1 MiB, which no Secret holds: serve a large document at a URL, or copy it in with initContainers, as docs/deploy.md shows" -}}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $metadata | nindent 2 }}
data:
  mcpfront.yaml: |
    {{- toYaml $config | nindent 4 }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- $metadata | nindent 2 }}
data:
  {{- range $name, $text := $files }}
  {{ quote $name }}: {{ b64enc $text | quote }}
  {{- else }} {}
  {{- end }}
{{- end -}}
