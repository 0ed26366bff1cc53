// Original file: ../../proto/mcpfront/v1/content.proto

import type { Role as _mcpfront_v1_Role, Role__Output as _mcpfront_v1_Role__Output } from '../../mcpfront/v1/Role.ts';

export interface Annotations {
  'audience'?: (_mcpfront_v1_Role)[];
  'priority'?: (number | string);
  'lastModified'?: (string);
  '_priority'?: "priority";
}

export interface Annotations__Output {
  'audience': (_mcpfront_v1_Role__Output)[];
  'priority'?: (number);
  'lastModified': (string);
  '_priority'?: "priority";
}
