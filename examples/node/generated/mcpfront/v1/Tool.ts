// Original file: ../../proto/mcpfront/v1/manifest.proto

import type { ToolAnnotations as _mcpfront_v1_ToolAnnotations, ToolAnnotations__Output as _mcpfront_v1_ToolAnnotations__Output } from '../../mcpfront/v1/ToolAnnotations.ts';
import type { Icon as _mcpfront_v1_Icon, Icon__Output as _mcpfront_v1_Icon__Output } from '../../mcpfront/v1/Icon.ts';
import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from '../../google/protobuf/Duration.ts';
import type { TaskSupport as _mcpfront_v1_TaskSupport, TaskSupport__Output as _mcpfront_v1_TaskSupport__Output } from '../../mcpfront/v1/TaskSupport.ts';

export interface Tool {
  'name'?: (string);
  'title'?: (string);
  'description'?: (string);
  'inputSchema'?: (Buffer | Uint8Array | string);
  'enforcedInputSchema'?: (Buffer | Uint8Array | string);
  'outputSchema'?: (Buffer | Uint8Array | string);
  'annotations'?: (_mcpfront_v1_ToolAnnotations | null);
  'icons'?: (_mcpfront_v1_Icon)[];
  'meta'?: (Buffer | Uint8Array | string);
  'scopes'?: (string)[];
  'timeout'?: (_google_protobuf_Duration | null);
  'route'?: (boolean);
  'warnings'?: (string)[];
  'aliases'?: (string)[];
  'appName'?: (string);
  'task'?: (_mcpfront_v1_TaskSupport);
}

export interface Tool__Output {
  'name': (string);
  'title': (string);
  'description': (string);
  'inputSchema': (Buffer);
  'enforcedInputSchema': (Buffer);
  'outputSchema': (Buffer);
  'annotations': (_mcpfront_v1_ToolAnnotations__Output | null);
  'icons': (_mcpfront_v1_Icon__Output)[];
  'meta': (Buffer);
  'scopes': (string)[];
  'timeout': (_google_protobuf_Duration__Output | null);
  'route': (boolean);
  'warnings': (string)[];
  'aliases': (string)[];
  'appName': (string);
  'task': (_mcpfront_v1_TaskSupport__Output);
}
