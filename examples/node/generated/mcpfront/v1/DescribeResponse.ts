// Original file: ../../proto/mcpfront/v1/backend.proto

import type { Manifest as _mcpfront_v1_Manifest, Manifest__Output as _mcpfront_v1_Manifest__Output } from '../../mcpfront/v1/Manifest.ts';

export interface DescribeResponse {
  'digest'?: (string);
  'manifest'?: (_mcpfront_v1_Manifest | null);
}

export interface DescribeResponse__Output {
  'digest': (string);
  'manifest': (_mcpfront_v1_Manifest__Output | null);
}
