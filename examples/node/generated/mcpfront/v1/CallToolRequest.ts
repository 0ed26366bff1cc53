// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Call as _mcpfront_v1_Call, Call__Output as _mcpfront_v1_Call__Output } from '../../mcpfront/v1/Call.ts';
import type { TaskRun as _mcpfront_v1_TaskRun, TaskRun__Output as _mcpfront_v1_TaskRun__Output } from '../../mcpfront/v1/TaskRun.ts';

export interface CallToolRequest {
  'call'?: (_mcpfront_v1_Call | null);
  'name'?: (string);
  'arguments'?: (Buffer | Uint8Array | string);
  'judged'?: (boolean);
  'task'?: (_mcpfront_v1_TaskRun | null);
}

export interface CallToolRequest__Output {
  'call': (_mcpfront_v1_Call__Output | null);
  'name': (string);
  'arguments': (Buffer);
  'judged': (boolean);
  'task': (_mcpfront_v1_TaskRun__Output | null);
}
