// Original file: ../../proto/mcpfront/v1/task.proto

import type { TaskVerdictKind as _mcpfront_v1_TaskVerdictKind, TaskVerdictKind__Output as _mcpfront_v1_TaskVerdictKind__Output } from '../../mcpfront/v1/TaskVerdictKind.ts';

export interface TaskVerdict {
  'kind'?: (_mcpfront_v1_TaskVerdictKind);
  'refusal'?: (string);
}

export interface TaskVerdict__Output {
  'kind': (_mcpfront_v1_TaskVerdictKind__Output);
  'refusal': (string);
}
