# No image is published: build the repository's Dockerfile, push it, and name it here.
image:
  repository: mcpfront
  tag: ""  # Empty: the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replaces the prefix of every object's name.
fullnameOverride: ""

# The frontends' config file; docs/settings.md lists its keys. A change rolls the pods.
# The chart sets listen, registry_listen, admin_listen, redis, secrets, drain and
# drain_delay, and adds its own token to auth.tokens and to registry_tokens.
config:
  log_format: json
# Text files put beside the config file, by name: an OpenAPI document, say.
files: {}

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
# The bundled Redis and the demo then admit only the frontends.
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

# The example backends, in one pod.
demo:
  enabled: false
  env: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}
