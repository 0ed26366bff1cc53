// Original file: ../../proto/mcpfront/v1/registry.proto


export interface Instance {
  'backend'?: (string);
  'id'?: (string);
  'secret'?: (string);
}

export interface Instance__Output {
  'backend': (string);
  'id': (string);
  'secret': (string);
}
