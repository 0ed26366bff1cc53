// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from '../../google/protobuf/Duration.ts';
import type { Long } from '@grpc/proto-loader';

export interface TaskRun {
  'id'?: (string);
  'run'?: (number);
  'record'?: (Buffer | Uint8Array | string);
  'checkpoint'?: (Buffer | Uint8Array | string);
  'ttl'?: (_google_protobuf_Duration | null);
  'lease'?: (_google_protobuf_Duration | null);
  'maxOutcomeBytes'?: (number | string | Long);
}

export interface TaskRun__Output {
  'id': (string);
  'run': (number);
  'record': (Buffer);
  'checkpoint': (Buffer);
  'ttl': (_google_protobuf_Duration__Output | null);
  'lease': (_google_protobuf_Duration__Output | null);
  'maxOutcomeBytes': (number);
}
