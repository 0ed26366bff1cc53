// Original file: ../../proto/mcpfront/v1/registry.proto

import type { Omission as _mcpfront_v1_Omission, Omission__Output as _mcpfront_v1_Omission__Output } from '../../mcpfront/v1/Omission.ts';

export interface NotifyResponse {
  'refused'?: (_mcpfront_v1_Omission)[];
}

export interface NotifyResponse__Output {
  'refused': (_mcpfront_v1_Omission__Output)[];
}
