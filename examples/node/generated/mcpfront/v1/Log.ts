// Original file: ../../proto/mcpfront/v1/backend.proto

import type { LogLevel as _mcpfront_v1_LogLevel, LogLevel__Output as _mcpfront_v1_LogLevel__Output } from '../../mcpfront/v1/LogLevel.ts';

export interface Log {
  'level'?: (_mcpfront_v1_LogLevel);
  'logger'?: (string);
  'data'?: (Buffer | Uint8Array | string);
}

export interface Log__Output {
  'level': (_mcpfront_v1_LogLevel__Output);
  'logger': (string);
  'data': (Buffer);
}
