// Original file: ../../proto/mcpfront/v1/task.proto

import type { CallToolRequest as _mcpfront_v1_CallToolRequest, CallToolRequest__Output as _mcpfront_v1_CallToolRequest__Output } from '../../mcpfront/v1/CallToolRequest.ts';
import type { Progress as _mcpfront_v1_Progress, Progress__Output as _mcpfront_v1_Progress__Output } from '../../mcpfront/v1/Progress.ts';
import type { CallToolResponse as _mcpfront_v1_CallToolResponse, CallToolResponse__Output as _mcpfront_v1_CallToolResponse__Output } from '../../mcpfront/v1/CallToolResponse.ts';

export interface TaskReport {
  'id'?: (string);
  'run'?: (number);
  'starting'?: (boolean);
  'request'?: (_mcpfront_v1_CallToolRequest | null);
  'progress'?: (_mcpfront_v1_Progress | null);
  'checkpoint'?: (Buffer | Uint8Array | string);
  'outcome'?: (_mcpfront_v1_CallToolResponse | null);
  'released'?: (boolean);
}

export interface TaskReport__Output {
  'id': (string);
  'run': (number);
  'starting': (boolean);
  'request': (_mcpfront_v1_CallToolRequest__Output | null);
  'progress': (_mcpfront_v1_Progress__Output | null);
  'checkpoint': (Buffer);
  'outcome': (_mcpfront_v1_CallToolResponse__Output | null);
  'released': (boolean);
}
