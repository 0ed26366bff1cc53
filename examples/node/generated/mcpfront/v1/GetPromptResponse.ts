// Original file: ../../proto/mcpfront/v1/backend.proto

import type { PromptResult as _mcpfront_v1_PromptResult, PromptResult__Output as _mcpfront_v1_PromptResult__Output } from '../../mcpfront/v1/PromptResult.ts';
import type { Event as _mcpfront_v1_Event, Event__Output as _mcpfront_v1_Event__Output } from '../../mcpfront/v1/Event.ts';

export interface GetPromptResponse {
  'result'?: (_mcpfront_v1_PromptResult | null);
  'event'?: (_mcpfront_v1_Event | null);
  'kind'?: "result"|"event";
}

export interface GetPromptResponse__Output {
  'result'?: (_mcpfront_v1_PromptResult__Output | null);
  'event'?: (_mcpfront_v1_Event__Output | null);
  'kind'?: "result"|"event";
}
