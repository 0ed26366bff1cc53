// Original file: ../../proto/mcpfront/v1/backend.proto

import type { ResourceContents as _mcpfront_v1_ResourceContents, ResourceContents__Output as _mcpfront_v1_ResourceContents__Output } from '../../mcpfront/v1/ResourceContents.ts';
import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from '../../google/protobuf/Duration.ts';

export interface ResourceResult {
  'contents'?: (_mcpfront_v1_ResourceContents)[];
  'ttl'?: (_google_protobuf_Duration | null);
  'shared'?: (boolean);
  'meta'?: (Buffer | Uint8Array | string);
}

export interface ResourceResult__Output {
  'contents': (_mcpfront_v1_ResourceContents__Output)[];
  'ttl': (_google_protobuf_Duration__Output | null);
  'shared': (boolean);
  'meta': (Buffer);
}
