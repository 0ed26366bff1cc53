version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENT_SERVICE, COMMENT_RPC, COMMENT_MESSAGE, COMMENT_ENUM]
breaking:
  use: [FILE]
