// Original file: ../../proto/mcpfront/v1/backend.proto

import type { ToolResult as _mcpfront_v1_ToolResult, ToolResult__Output as _mcpfront_v1_ToolResult__Output } from '../../mcpfront/v1/ToolResult.ts';
import type { Event as _mcpfront_v1_Event, Event__Output as _mcpfront_v1_Event__Output } from '../../mcpfront/v1/Event.ts';

export interface CallToolResponse {
  'result'?: (_mcpfront_v1_ToolResult | null);
  'event'?: (_mcpfront_v1_Event | null);
  'kind'?: "result"|"event";
}

export interface CallToolResponse__Output {
  'result'?: (_mcpfront_v1_ToolResult__Output | null);
  'event'?: (_mcpfront_v1_Event__Output | null);
  'kind'?: "result"|"event";
}
