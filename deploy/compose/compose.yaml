# A fleet on one machine. docs/deploy.md says how to write the .env file that it needs.
name: mcpfront

x-mcpfront: &mcpfront
  build: ../..
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 30s

x-tracing: &tracing
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  OTEL_METRICS_EXPORTER: none

x-frontend: &frontend
  <<: *mcpfront
  command: [serve, --config, /etc/mcpfront/mcpfront.yaml]
  volumes: ["./mcpfront.yaml:/etc/mcpfront/mcpfront.yaml:ro"]
  depends_on: [redis]
  environment:
    <<: *tracing
    MCPFRONT_SECRETS: ${SECRET:?set it in .env}
    CLIENT_TOKEN: ${CLIENT_TOKEN:?set it in .env}
    REGISTRY_TOKEN: ${REGISTRY_TOKEN:?set it in .env}
    REDIS_PASSWORD: ${REDIS_PASSWORD:?set it in .env}

services:
  nginx:
    image: nginx:1.31-alpine
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    ports: ["127.0.0.1:9000:9000"]
    depends_on: [frontend-1, frontend-2]

  frontend-1:
    <<: *frontend
    ports: ["127.0.0.1:9002:9002"]

  frontend-2:
    <<: *frontend
    ports: ["127.0.0.1:9003:9002"]

  demo:
    <<: *mcpfront
    command: [demo, --register, "frontend-1:9001,frontend-2:9001", --backend-listen, "0.0.0.0:9100"]
    depends_on: [frontend-1, frontend-2]
    environment:
      <<: *tracing
      OTEL_SERVICE_NAME: demo
      MCPFRONT_REGISTER_TOKEN: ${REGISTRY_TOKEN:?set it in .env}

  redis:
    image: redis:8.8-alpine
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
    ports: ["127.0.0.1:16686:16686"]
