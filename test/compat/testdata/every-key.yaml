# This file sets every key of the released docs/settings.md. The test gives each variable a value.
listen: 0.0.0.0:9000
registry_listen: 0.0.0.0:9001
admin_listen: "off"
path: /tools
public_url: https://mcp.example.com/tools
name: shop
version: "1.2"
instructions: Look up stock
page_size: 10
cache_ttl: 5s
legacy_clients: false
allowed_origins: [https://app.example.com]
trusted_proxies: [10.0.0.0/8, 127.0.0.1]

redis: rediss://redis:6380
redis_prefix: shop
secrets: ["${SECRET}", "${OLD_SECRET}"]

auth:
  tokens: [{name: ci, token: "${CI_TOKEN}", scopes: [read]}]
  oidc: {issuer: https://login.example.com, audience: shop}
  rules: [{backends: [a], tools: ["b*"], prompts: [c], resources: ["d://*"], scopes: [write]}]
registry_tokens: [{token: "${REGISTRY_TOKEN}", backends: ["shop-*"]}]
views:
  example: {backends: [a], tools: ["b*"], prompts: [c], resources: ["d://*"], instructions: Only these}
rate_limits:
  - {backends: [a], tools: ["b*"], prompts: [c], resources: ["d://*"], calls: 10, every: 1h, burst: 5, per: caller}
  - {calls: 10, per: tool}
  - {calls: 10, per: caller_and_tool}

backends:
  - {name: blog, prefix: blog_, forward_headers: [Cookie], timeout: 5s}
  - name: orders
    grpc: {target: "orders:50051", descriptor_set: orders.binpb, max_stream_messages: 10}
    include: ["*_Get*"]
    exclude: ["Admin_*"]
    read_only: true
    rename: {Orders_GetOrder: get_order}
    descriptions: {Orders_GetOrder: Looks up one order.}
    headers: {Authorization: "Bearer ${ORDERS_TOKEN}"}
    refresh: 1m
    tls: {ca: "${CERT_FILE}", cert: "${CERT_FILE}", key: "${KEY_FILE}", server_name: localhost}
  - {name: billing, openapi: {spec: billing.yaml, base_url: "http://billing"}}
  - {name: wiki, mcp: {url: "https://wiki.example.com/mcp", transport: http}}
  - {name: old-wiki, mcp: {url: "https://wiki.example.com/sse", transport: sse}}
  - {name: files, mcp: {command: [some-server, --root, /data], env: {MODE: quiet}, dir: .}}

tls: {cert: "${CERT_FILE}", key: "${KEY_FILE}", client_ca: "${CERT_FILE}"}
registry_tls: {cert: "${CERT_FILE}", key: "${KEY_FILE}", client_ca: "${CERT_FILE}"}
backend_tls: {ca: "${CERT_FILE}", cert: "${CERT_FILE}", key: "${KEY_FILE}", server_name: localhost}
redis_tls: {ca: "${CERT_FILE}", cert: "${CERT_FILE}", key: "${KEY_FILE}", server_name: localhost}

max_message_bytes: 33554432
max_json_depth: 64
max_calls_per_backend: 100
max_listeners: 1000
max_listeners_per_caller: 10
max_listener_uris: 10
max_manifest_entries: 100
call_timeout: 30s
read_timeout: 10s
write_timeout: 10s
keep_alive: 5s
lease: 5s
crash_grace: 30s
drain: 20s
drain_delay: 1s
request_state_ttl: 5m
session_ttl: 24h

log_level: warn
log_format: json
audit: false
audit_arguments: true
trace_content: true

register: ["127.0.0.1:9001"]
register_token: "${REGISTRY_TOKEN}"
register_tls: {ca: "${CERT_FILE}", cert: "${CERT_FILE}", key: "${KEY_FILE}", server_name: localhost}
backend_listen: 0.0.0.0:9100
backend_listen_tls: {cert: "${CERT_FILE}", key: "${KEY_FILE}", client_ca: "${CERT_FILE}"}
advertise_host: shop.example.com
