// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Call as _mcpfront_v1_Call, Call__Output as _mcpfront_v1_Call__Output } from '../../mcpfront/v1/Call.ts';

export interface GetPromptRequest {
  'call'?: (_mcpfront_v1_Call | null);
  'name'?: (string);
  'arguments'?: ({[key: string]: string});
}

export interface GetPromptRequest__Output {
  'call': (_mcpfront_v1_Call__Output | null);
  'name': (string);
  'arguments': ({[key: string]: string});
}
