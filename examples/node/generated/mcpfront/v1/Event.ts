// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Progress as _mcpfront_v1_Progress, Progress__Output as _mcpfront_v1_Progress__Output } from '../../mcpfront/v1/Progress.ts';
import type { Log as _mcpfront_v1_Log, Log__Output as _mcpfront_v1_Log__Output } from '../../mcpfront/v1/Log.ts';
import type { InputRequired as _mcpfront_v1_InputRequired, InputRequired__Output as _mcpfront_v1_InputRequired__Output } from '../../mcpfront/v1/InputRequired.ts';
import type { Refusal as _mcpfront_v1_Refusal, Refusal__Output as _mcpfront_v1_Refusal__Output } from '../../mcpfront/v1/Refusal.ts';
import type { Failure as _mcpfront_v1_Failure, Failure__Output as _mcpfront_v1_Failure__Output } from '../../mcpfront/v1/Failure.ts';
import type { TokenRefused as _mcpfront_v1_TokenRefused, TokenRefused__Output as _mcpfront_v1_TokenRefused__Output } from '../../mcpfront/v1/TokenRefused.ts';
import type { TaskStarted as _mcpfront_v1_TaskStarted, TaskStarted__Output as _mcpfront_v1_TaskStarted__Output } from '../../mcpfront/v1/TaskStarted.ts';

export interface Event {
  'progress'?: (_mcpfront_v1_Progress | null);
  'log'?: (_mcpfront_v1_Log | null);
  'inputRequired'?: (_mcpfront_v1_InputRequired | null);
  'refusal'?: (_mcpfront_v1_Refusal | null);
  'failure'?: (_mcpfront_v1_Failure | null);
  'tokenRefused'?: (_mcpfront_v1_TokenRefused | null);
  'taskStarted'?: (_mcpfront_v1_TaskStarted | null);
  'kind'?: "progress"|"log"|"inputRequired"|"refusal"|"failure"|"tokenRefused"|"taskStarted";
}

export interface Event__Output {
  'progress'?: (_mcpfront_v1_Progress__Output | null);
  'log'?: (_mcpfront_v1_Log__Output | null);
  'inputRequired'?: (_mcpfront_v1_InputRequired__Output | null);
  'refusal'?: (_mcpfront_v1_Refusal__Output | null);
  'failure'?: (_mcpfront_v1_Failure__Output | null);
  'tokenRefused'?: (_mcpfront_v1_TokenRefused__Output | null);
  'taskStarted'?: (_mcpfront_v1_TaskStarted__Output | null);
  'kind'?: "progress"|"log"|"inputRequired"|"refusal"|"failure"|"tokenRefused"|"taskStarted";
}
