# No image is published: build the repository's Dockerfile, push it, and name it here.
image:
  repository: mcpfront
  tag: ""  # Empty: the chart's appVersion.
  digest: ""  # Such as sha256:0123…, which then decides.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces the prefix of every object's name.
fullnameOverride: ""
# Labels for every object and pod.
commonLabels: {}

# The frontends' config file; docs/settings.md lists its keys. It goes into a ConfigMap, and
# the tokens, headers and passwords that are written out in it go into a Secret.
# The chart sets listen, registry_listen, admin_listen, redis, secrets, drain and
# drain_delay, and adds its own token to auth.tokens and to registry_tokens.
config:
  log_format: json
# Text files put beside the config file, by name: an OpenAPI document, say. They go into that Secret, which holds 1 MiB.
files: {}
# Running pods take over a change that a reload can apply, and any other rolls them. With this, each change does.
restartOnChange: false

# With config.backends_from.kubernetes, the chart makes a service account, unless serviceAccountName
# names yours. It lets that list and watch Services and create Events in those namespaces, unless create is false.
rbac:
  create: true

# A Secret of yours, in place of the generated one. Its keys are secrets,
# registry-token, client-token (if clientToken.enabled) and redis-password (if no redis.url).
existingSecret: ""

# The bearer token for a first client. Its caller is named "default".
clientToken:
  enabled: true
  scopes: []

redis:
  # An external Redis, in place of the bundled one. ${NAME} reads a variable of env.
  url: ""
  # The bundled Redis is one pod. The fleet refills it after a restart, except for the tasks that have finished.
  image: redis:8.8-alpine
  # A volume keeps those too. An empty storageClass is the cluster's default.
  persistence:
    enabled: false
    size: 1Gi
    storageClass: ""
  resources:
    requests: {cpu: 50m, memory: 64Mi}

replicas: 3
autoscaling:
  enabled: false
  minReplicas: 3
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# How long a stopping frontend lets calls finish. For the first delaySeconds it still takes
# new ones, while load balancers catch up. The pod's grace period is 5 s more than their sum.
drain:
  seconds: 25
  delaySeconds: 5

# These concern the frontends' pods.
resources:
  requests: {cpu: 100m, memory: 128Mi}
env: []
envFrom: []
volumes: []
volumeMounts: []
initContainers: []
sidecars: []
podAnnotations: {}
podLabels: {}
serviceAccountName: ""
priorityClassName: ""
affinity: {}
# Empty: spread over nodes and zones where possible.
topologySpreadConstraints: []

# These concern every pod.
nodeSelector: {}
tolerations: []
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# The Service of the MCP port. The registry and admin ports have their own, always internal.
service:
  type: ClusterIP
  port: 9000
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # The Secret with the host's certificate. Empty: no TLS.
  tlsSecret: ""
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-body-size: 16m

# A route of the Gateway API, with no time limit on a response.
httpRoute:
  enabled: false
  parentRefs: []
  hostnames: []

# Who may reach each port of the frontends, as NetworkPolicy peers. Empty: nobody.
# The bundled Redis, the demo and adapt then admit only the frontends.
networkPolicy:
  enabled: false
  mcpFrom: [{namespaceSelector: {}}]
  registryFrom: [{podSelector: {}}]
  adminFrom: []

# For the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# The alerts of monitoring/alerts.yaml, for the Prometheus Operator.
prometheusRule:
  enabled: false
  labels: {}
# monitoring/dashboard.json as a ConfigMap, with the label that Grafana's sidecar looks for.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# "mcpfront adapt" in pods of its own, which register with the frontends. The keys are as for those.
# The chart sets register, register_token, backend_listen, advertise_host and drain in its config.
adapt:
  enabled: false
  replicas: 2
  # A whole reference to an image of your own, as for MCP servers that are run by command. Empty: the frontends'.
  image: ""
  config:
    log_format: json
  files: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  initContainers: []
  sidecars: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountName: ""
  priorityClassName: ""
  affinity: {}

# The example backends, in one pod.
demo:
  enabled: false
  env: []
  resources:
    requests: {cpu: 10m, memory: 128Mi}
