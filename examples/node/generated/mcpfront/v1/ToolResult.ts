// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Content as _mcpfront_v1_Content, Content__Output as _mcpfront_v1_Content__Output } from '../../mcpfront/v1/Content.ts';

export interface ToolResult {
  'content'?: (_mcpfront_v1_Content)[];
  'structuredContent'?: (Buffer | Uint8Array | string);
  'isError'?: (boolean);
  'meta'?: (Buffer | Uint8Array | string);
  'note'?: (string);
}

export interface ToolResult__Output {
  'content': (_mcpfront_v1_Content__Output)[];
  'structuredContent': (Buffer);
  'isError': (boolean);
  'meta': (Buffer);
  'note': (string);
}
