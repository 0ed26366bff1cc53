// Original file: ../../proto/mcpfront/v1/backend.proto

import type { PromptMessage as _mcpfront_v1_PromptMessage, PromptMessage__Output as _mcpfront_v1_PromptMessage__Output } from '../../mcpfront/v1/PromptMessage.ts';

export interface PromptResult {
  'description'?: (string);
  'messages'?: (_mcpfront_v1_PromptMessage)[];
  'meta'?: (Buffer | Uint8Array | string);
}

export interface PromptResult__Output {
  'description': (string);
  'messages': (_mcpfront_v1_PromptMessage__Output)[];
  'meta': (Buffer);
}
