// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Role as _mcpfront_v1_Role, Role__Output as _mcpfront_v1_Role__Output } from '../../mcpfront/v1/Role.ts';
import type { Content as _mcpfront_v1_Content, Content__Output as _mcpfront_v1_Content__Output } from '../../mcpfront/v1/Content.ts';

export interface PromptMessage {
  'role'?: (_mcpfront_v1_Role);
  'content'?: (_mcpfront_v1_Content | null);
}

export interface PromptMessage__Output {
  'role': (_mcpfront_v1_Role__Output);
  'content': (_mcpfront_v1_Content__Output | null);
}
