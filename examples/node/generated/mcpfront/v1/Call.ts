// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Caller as _mcpfront_v1_Caller, Caller__Output as _mcpfront_v1_Caller__Output } from '../../mcpfront/v1/Caller.ts';
import type { Header as _mcpfront_v1_Header, Header__Output as _mcpfront_v1_Header__Output } from '../../mcpfront/v1/Header.ts';
import type { LogLevel as _mcpfront_v1_LogLevel, LogLevel__Output as _mcpfront_v1_LogLevel__Output } from '../../mcpfront/v1/LogLevel.ts';

export interface Call {
  'caller'?: (_mcpfront_v1_Caller | null);
  'clientCapabilities'?: (Buffer | Uint8Array | string);
  'meta'?: (Buffer | Uint8Array | string);
  'headers'?: (_mcpfront_v1_Header)[];
  'wantsProgress'?: (boolean);
  'logLevel'?: (_mcpfront_v1_LogLevel);
  'inputResponses'?: (Buffer | Uint8Array | string);
  'state'?: (Buffer | Uint8Array | string);
}

export interface Call__Output {
  'caller': (_mcpfront_v1_Caller__Output | null);
  'clientCapabilities': (Buffer);
  'meta': (Buffer);
  'headers': (_mcpfront_v1_Header__Output)[];
  'wantsProgress': (boolean);
  'logLevel': (_mcpfront_v1_LogLevel__Output);
  'inputResponses': (Buffer);
  'state': (Buffer);
}
