// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Call as _mcpfront_v1_Call, Call__Output as _mcpfront_v1_Call__Output } from '../../mcpfront/v1/Call.ts';

export interface CompleteRequest {
  'call'?: (_mcpfront_v1_Call | null);
  'prompt'?: (string);
  'uriTemplate'?: (string);
  'argument'?: (string);
  'value'?: (string);
  'resolved'?: ({[key: string]: string});
  'target'?: "prompt"|"uriTemplate";
}

export interface CompleteRequest__Output {
  'call': (_mcpfront_v1_Call__Output | null);
  'prompt'?: (string);
  'uriTemplate'?: (string);
  'argument': (string);
  'value': (string);
  'resolved': ({[key: string]: string});
  'target'?: "prompt"|"uriTemplate";
}
