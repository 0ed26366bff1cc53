// Original file: ../../proto/mcpfront/v1/manifest.proto

import type { Icon as _mcpfront_v1_Icon, Icon__Output as _mcpfront_v1_Icon__Output } from '../../mcpfront/v1/Icon.ts';
import type { Annotations as _mcpfront_v1_Annotations, Annotations__Output as _mcpfront_v1_Annotations__Output } from '../../mcpfront/v1/Annotations.ts';

export interface ResourceTemplate {
  'uriTemplate'?: (string);
  'name'?: (string);
  'title'?: (string);
  'description'?: (string);
  'mimeType'?: (string);
  'icons'?: (_mcpfront_v1_Icon)[];
  'annotations'?: (_mcpfront_v1_Annotations | null);
  'meta'?: (Buffer | Uint8Array | string);
  'scopes'?: (string)[];
}

export interface ResourceTemplate__Output {
  'uriTemplate': (string);
  'name': (string);
  'title': (string);
  'description': (string);
  'mimeType': (string);
  'icons': (_mcpfront_v1_Icon__Output)[];
  'annotations': (_mcpfront_v1_Annotations__Output | null);
  'meta': (Buffer);
  'scopes': (string)[];
}
