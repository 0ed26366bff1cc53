// Original file: ../../proto/mcpfront/v1/manifest.proto

import type { PromptArgument as _mcpfront_v1_PromptArgument, PromptArgument__Output as _mcpfront_v1_PromptArgument__Output } from '../../mcpfront/v1/PromptArgument.ts';
import type { Icon as _mcpfront_v1_Icon, Icon__Output as _mcpfront_v1_Icon__Output } from '../../mcpfront/v1/Icon.ts';

export interface Prompt {
  'name'?: (string);
  'title'?: (string);
  'description'?: (string);
  'arguments'?: (_mcpfront_v1_PromptArgument)[];
  'icons'?: (_mcpfront_v1_Icon)[];
  'meta'?: (Buffer | Uint8Array | string);
  'scopes'?: (string)[];
}

export interface Prompt__Output {
  'name': (string);
  'title': (string);
  'description': (string);
  'arguments': (_mcpfront_v1_PromptArgument__Output)[];
  'icons': (_mcpfront_v1_Icon__Output)[];
  'meta': (Buffer);
  'scopes': (string)[];
}
