// Original file: ../../proto/mcpfront/v1/backend.proto

import type { HeaderOrigin as _mcpfront_v1_HeaderOrigin, HeaderOrigin__Output as _mcpfront_v1_HeaderOrigin__Output } from '../../mcpfront/v1/HeaderOrigin.ts';

export interface Header {
  'name'?: (string);
  'value'?: (Buffer | Uint8Array | string);
  'origin'?: (_mcpfront_v1_HeaderOrigin);
}

export interface Header__Output {
  'name': (string);
  'value': (Buffer);
  'origin': (_mcpfront_v1_HeaderOrigin__Output);
}
