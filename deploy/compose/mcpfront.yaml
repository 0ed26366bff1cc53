name: shop
listen: 0.0.0.0:9000
registry_listen: 0.0.0.0:9001
admin_listen: 0.0.0.0:9002
# Docker picks its network from these, and only nginx publishes the MCP port.
trusted_proxies: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
redis: "redis://:${REDIS_PASSWORD}@redis:6379"
auth:
  tokens: [{name: default, token: "${CLIENT_TOKEN}"}]
registry_tokens: [{token: "${REGISTRY_TOKEN}"}]
