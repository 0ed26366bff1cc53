// Original file: ../../proto/mcpfront/v1/manifest.proto


export interface Omission {
  'name'?: (string);
  'reason'?: (string);
}

export interface Omission__Output {
  'name': (string);
  'reason': (string);
}
