// Original file: ../../proto/mcpfront/v1/content.proto

import type { Media as _mcpfront_v1_Media, Media__Output as _mcpfront_v1_Media__Output } from '../../mcpfront/v1/Media.ts';
import type { Resource as _mcpfront_v1_Resource, Resource__Output as _mcpfront_v1_Resource__Output } from '../../mcpfront/v1/Resource.ts';
import type { ResourceContents as _mcpfront_v1_ResourceContents, ResourceContents__Output as _mcpfront_v1_ResourceContents__Output } from '../../mcpfront/v1/ResourceContents.ts';
import type { Annotations as _mcpfront_v1_Annotations, Annotations__Output as _mcpfront_v1_Annotations__Output } from '../../mcpfront/v1/Annotations.ts';

export interface Content {
  'text'?: (string);
  'image'?: (_mcpfront_v1_Media | null);
  'audio'?: (_mcpfront_v1_Media | null);
  'link'?: (_mcpfront_v1_Resource | null);
  'embedded'?: (_mcpfront_v1_ResourceContents | null);
  'annotations'?: (_mcpfront_v1_Annotations | null);
  'meta'?: (Buffer | Uint8Array | string);
  'kind'?: "text"|"image"|"audio"|"link"|"embedded";
}

export interface Content__Output {
  'text'?: (string);
  'image'?: (_mcpfront_v1_Media__Output | null);
  'audio'?: (_mcpfront_v1_Media__Output | null);
  'link'?: (_mcpfront_v1_Resource__Output | null);
  'embedded'?: (_mcpfront_v1_ResourceContents__Output | null);
  'annotations': (_mcpfront_v1_Annotations__Output | null);
  'meta': (Buffer);
  'kind'?: "text"|"image"|"audio"|"link"|"embedded";
}
