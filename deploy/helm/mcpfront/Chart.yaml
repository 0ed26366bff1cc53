apiVersion: v2
name: mcpfront
description: One MCP URL in front of your gRPC, REST and MCP services
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [mcp, grpc, gateway]
