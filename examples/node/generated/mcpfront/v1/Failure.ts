// Original file: ../../proto/mcpfront/v1/backend.proto


export interface Failure {
  'reference'?: (string);
}

export interface Failure__Output {
  'reference': (string);
}
