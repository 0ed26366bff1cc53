// Original file: ../../proto/mcpfront/v1/backend.proto

import type { RefusalKind as _mcpfront_v1_RefusalKind, RefusalKind__Output as _mcpfront_v1_RefusalKind__Output } from '../../mcpfront/v1/RefusalKind.ts';

export interface Refusal {
  'kind'?: (_mcpfront_v1_RefusalKind);
  'message'?: (string);
  'requiredCapabilities'?: (Buffer | Uint8Array | string);
}

export interface Refusal__Output {
  'kind': (_mcpfront_v1_RefusalKind__Output);
  'message': (string);
  'requiredCapabilities': (Buffer);
}
