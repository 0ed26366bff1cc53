// Original file: ../../proto/mcpfront/v1/backend.proto

import type { ResourceResult as _mcpfront_v1_ResourceResult, ResourceResult__Output as _mcpfront_v1_ResourceResult__Output } from '../../mcpfront/v1/ResourceResult.ts';
import type { Event as _mcpfront_v1_Event, Event__Output as _mcpfront_v1_Event__Output } from '../../mcpfront/v1/Event.ts';

export interface ReadResourceResponse {
  'result'?: (_mcpfront_v1_ResourceResult | null);
  'event'?: (_mcpfront_v1_Event | null);
  'kind'?: "result"|"event";
}

export interface ReadResourceResponse__Output {
  'result'?: (_mcpfront_v1_ResourceResult__Output | null);
  'event'?: (_mcpfront_v1_Event__Output | null);
  'kind'?: "result"|"event";
}
