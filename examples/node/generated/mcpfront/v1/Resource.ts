// Original file: ../../proto/mcpfront/v1/content.proto

import type { Icon as _mcpfront_v1_Icon, Icon__Output as _mcpfront_v1_Icon__Output } from '../../mcpfront/v1/Icon.ts';
import type { Annotations as _mcpfront_v1_Annotations, Annotations__Output as _mcpfront_v1_Annotations__Output } from '../../mcpfront/v1/Annotations.ts';
import type { Long } from '@grpc/proto-loader';

export interface Resource {
  'uri'?: (string);
  'name'?: (string);
  'title'?: (string);
  'description'?: (string);
  'mimeType'?: (string);
  'size'?: (number | string | Long);
  'icons'?: (_mcpfront_v1_Icon)[];
  'annotations'?: (_mcpfront_v1_Annotations | null);
  'meta'?: (Buffer | Uint8Array | string);
  'scopes'?: (string)[];
  '_size'?: "size";
}

export interface Resource__Output {
  'uri': (string);
  'name': (string);
  'title': (string);
  'description': (string);
  'mimeType': (string);
  'size'?: (number);
  'icons': (_mcpfront_v1_Icon__Output)[];
  'annotations': (_mcpfront_v1_Annotations__Output | null);
  'meta': (Buffer);
  'scopes': (string)[];
  '_size'?: "size";
}
