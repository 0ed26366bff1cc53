// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Call as _mcpfront_v1_Call, Call__Output as _mcpfront_v1_Call__Output } from '../../mcpfront/v1/Call.ts';

export interface ReadResourceRequest {
  'call'?: (_mcpfront_v1_Call | null);
  'uri'?: (string);
}

export interface ReadResourceRequest__Output {
  'call': (_mcpfront_v1_Call__Output | null);
  'uri': (string);
}
