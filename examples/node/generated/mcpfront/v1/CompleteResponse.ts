// Original file: ../../proto/mcpfront/v1/backend.proto


export interface CompleteResponse {
  'values'?: (string)[];
  'total'?: (number);
  'hasMore'?: (boolean);
}

export interface CompleteResponse__Output {
  'values': (string)[];
  'total': (number);
  'hasMore': (boolean);
}
