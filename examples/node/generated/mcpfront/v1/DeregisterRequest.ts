// Original file: ../../proto/mcpfront/v1/registry.proto

import type { Instance as _mcpfront_v1_Instance, Instance__Output as _mcpfront_v1_Instance__Output } from '../../mcpfront/v1/Instance.ts';

export interface DeregisterRequest {
  'instance'?: (_mcpfront_v1_Instance | null);
}

export interface DeregisterRequest__Output {
  'instance': (_mcpfront_v1_Instance__Output | null);
}
