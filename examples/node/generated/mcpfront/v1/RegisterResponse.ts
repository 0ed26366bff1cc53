// Original file: ../../proto/mcpfront/v1/registry.proto

import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from '../../google/protobuf/Duration.ts';
import type { Omission as _mcpfront_v1_Omission, Omission__Output as _mcpfront_v1_Omission__Output } from '../../mcpfront/v1/Omission.ts';
import type { Manifest as _mcpfront_v1_Manifest, Manifest__Output as _mcpfront_v1_Manifest__Output } from '../../mcpfront/v1/Manifest.ts';

export interface RegisterResponse {
  'lease'?: (_google_protobuf_Duration | null);
  'refused'?: (_mcpfront_v1_Omission)[];
  'lentManifest'?: (_mcpfront_v1_Manifest | null);
}

export interface RegisterResponse__Output {
  'lease': (_google_protobuf_Duration__Output | null);
  'refused': (_mcpfront_v1_Omission__Output)[];
  'lentManifest': (_mcpfront_v1_Manifest__Output | null);
}
