// Original file: ../../proto/mcpfront/v1/task.proto

import type { TaskVerdict as _mcpfront_v1_TaskVerdict, TaskVerdict__Output as _mcpfront_v1_TaskVerdict__Output } from '../../mcpfront/v1/TaskVerdict.ts';

export interface ReportTasksResponse {
  'verdicts'?: (_mcpfront_v1_TaskVerdict)[];
}

export interface ReportTasksResponse__Output {
  'verdicts': (_mcpfront_v1_TaskVerdict__Output)[];
}
