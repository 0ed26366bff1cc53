// Original file: ../../proto/mcpfront/v1/backend.proto


export interface DescribeRequest {
  'knownDigest'?: (string);
}

export interface DescribeRequest__Output {
  'knownDigest': (string);
}
