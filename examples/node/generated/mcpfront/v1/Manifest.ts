// Original file: ../../proto/mcpfront/v1/manifest.proto

import type { Tool as _mcpfront_v1_Tool, Tool__Output as _mcpfront_v1_Tool__Output } from '../../mcpfront/v1/Tool.ts';
import type { Resource as _mcpfront_v1_Resource, Resource__Output as _mcpfront_v1_Resource__Output } from '../../mcpfront/v1/Resource.ts';
import type { ResourceTemplate as _mcpfront_v1_ResourceTemplate, ResourceTemplate__Output as _mcpfront_v1_ResourceTemplate__Output } from '../../mcpfront/v1/ResourceTemplate.ts';
import type { Prompt as _mcpfront_v1_Prompt, Prompt__Output as _mcpfront_v1_Prompt__Output } from '../../mcpfront/v1/Prompt.ts';
import type { UriPrefix as _mcpfront_v1_UriPrefix, UriPrefix__Output as _mcpfront_v1_UriPrefix__Output } from '../../mcpfront/v1/UriPrefix.ts';
import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from '../../google/protobuf/Duration.ts';
import type { Omission as _mcpfront_v1_Omission, Omission__Output as _mcpfront_v1_Omission__Output } from '../../mcpfront/v1/Omission.ts';

export interface Manifest {
  'tools'?: (_mcpfront_v1_Tool)[];
  'resources'?: (_mcpfront_v1_Resource)[];
  'resourceTemplates'?: (_mcpfront_v1_ResourceTemplate)[];
  'prompts'?: (_mcpfront_v1_Prompt)[];
  'uriPrefixes'?: (_mcpfront_v1_UriPrefix)[];
  'timeout'?: (_google_protobuf_Duration | null);
  'skipped'?: (_mcpfront_v1_Omission)[];
  'instructions'?: (string);
  'callerAffinity'?: (boolean);
  'outage'?: (string);
  'keepsAddedHeaders'?: (boolean);
}

export interface Manifest__Output {
  'tools': (_mcpfront_v1_Tool__Output)[];
  'resources': (_mcpfront_v1_Resource__Output)[];
  'resourceTemplates': (_mcpfront_v1_ResourceTemplate__Output)[];
  'prompts': (_mcpfront_v1_Prompt__Output)[];
  'uriPrefixes': (_mcpfront_v1_UriPrefix__Output)[];
  'timeout': (_google_protobuf_Duration__Output | null);
  'skipped': (_mcpfront_v1_Omission__Output)[];
  'instructions': (string);
  'callerAffinity': (boolean);
  'outage': (string);
  'keepsAddedHeaders': (boolean);
}
