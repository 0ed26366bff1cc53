// Original file: ../../proto/mcpfront/v1/registry.proto


export interface ResourceChange {
  'uri'?: (string);
  'traceparent'?: (string);
}

export interface ResourceChange__Output {
  'uri': (string);
  'traceparent': (string);
}
