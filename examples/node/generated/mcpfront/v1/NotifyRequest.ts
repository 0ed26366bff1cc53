// Original file: ../../proto/mcpfront/v1/registry.proto

import type { Instance as _mcpfront_v1_Instance, Instance__Output as _mcpfront_v1_Instance__Output } from '../../mcpfront/v1/Instance.ts';
import type { ResourceChange as _mcpfront_v1_ResourceChange, ResourceChange__Output as _mcpfront_v1_ResourceChange__Output } from '../../mcpfront/v1/ResourceChange.ts';

export interface NotifyRequest {
  'instance'?: (_mcpfront_v1_Instance | null);
  'resources'?: (_mcpfront_v1_ResourceChange)[];
  'resourceListChanged'?: (boolean);
}

export interface NotifyRequest__Output {
  'instance': (_mcpfront_v1_Instance__Output | null);
  'resources': (_mcpfront_v1_ResourceChange__Output)[];
  'resourceListChanged': (boolean);
}
