// Original file: ../../proto/mcpfront/v1/manifest.proto

export const TaskSupport = {
  TASK_SUPPORT_UNSPECIFIED: 'TASK_SUPPORT_UNSPECIFIED',
  TASK_SUPPORT_OPTIONAL: 'TASK_SUPPORT_OPTIONAL',
  TASK_SUPPORT_REQUIRED: 'TASK_SUPPORT_REQUIRED',
} as const;

export type TaskSupport =
  | 'TASK_SUPPORT_UNSPECIFIED'
  | 0
  | 'TASK_SUPPORT_OPTIONAL'
  | 1
  | 'TASK_SUPPORT_REQUIRED'
  | 2

export type TaskSupport__Output = typeof TaskSupport[keyof typeof TaskSupport]
