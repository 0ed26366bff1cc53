image: {repository: registry.example.com/mcpfront, tag: "1.0", digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
commonLabels: {owner: platform}
imagePullSecrets: [{name: pull}]
config:
  max_message_bytes: 33554432
  auth:
    tokens: [{name: ci, token: "${CI_TOKEN}"}, {name: plain, token: a-token-that-is-written-out-in-the-values}]
  backends:
    - {name: pets, openapi: {spec: pets.yaml, base_url: "http://mcpfront-admin:9002"}}
files:
  pets.yaml: |
    openapi: 3.0.3
    info: {title: Pets, version: "1"}
    paths:
      /pets:
        get: {operationId: listPets, summary: Lists the pets., responses: {"204": {description: None.}}}
redis: {persistence: {enabled: true, size: 2Gi, storageClass: fast}}
env: [{name: CI_TOKEN, value: a-token-of-the-operators-own-choice}]
envFrom: [{configMapRef: {name: more, optional: true}}]
podLabels: {team: shop}
podAnnotations: {team: shop}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: spot, operator: Exists}]
service: {type: LoadBalancer, annotations: {team: shop}}
autoscaling: {enabled: true}
podDisruptionBudget: {maxUnavailable: 25%}
ingress: {enabled: true, className: nginx, host: mcp.example.com, tlsSecret: tls}
httpRoute: {enabled: true, parentRefs: [{name: gateway}], hostnames: [mcp.example.com]}
networkPolicy:
  enabled: true
  registryFrom: []
  adminFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
serviceMonitor: {enabled: true, labels: {release: prometheus}}
demo: {enabled: true}
prometheusRule: {enabled: true, labels: {release: prometheus}}
dashboard: {enabled: true}
sidecars:
  - name: helper
    image: helper
    securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
adapt:
  enabled: true
  config:
    backends: [{name: cats, openapi: {spec: /documents/cats.yaml, base_url: "http://mcpfront-admin:9002"}}]
  files:
    cats.yaml: |
      {openapi: 3.0.3, info: {title: Cats, version: "1"}, paths: {/cats: {get: {operationId: listCats, responses: {}}}}}
  volumes: [{name: documents, emptyDir: {}}]
  volumeMounts: &mounts [{name: documents, mountPath: /documents}]
  initContainers:
    - {name: documents, image: documents, command: [cp, /etc/mcpfront/cats.yaml, /documents], volumeMounts: *mounts, securityContext: *restricted}
