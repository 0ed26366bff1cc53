// Original file: ../../proto/mcpfront/v1/task.proto

import type { Instance as _mcpfront_v1_Instance, Instance__Output as _mcpfront_v1_Instance__Output } from '../../mcpfront/v1/Instance.ts';
import type { TaskReport as _mcpfront_v1_TaskReport, TaskReport__Output as _mcpfront_v1_TaskReport__Output } from '../../mcpfront/v1/TaskReport.ts';

export interface ReportTasksRequest {
  'instance'?: (_mcpfront_v1_Instance | null);
  'reports'?: (_mcpfront_v1_TaskReport)[];
}

export interface ReportTasksRequest__Output {
  'instance': (_mcpfront_v1_Instance__Output | null);
  'reports': (_mcpfront_v1_TaskReport__Output)[];
}
