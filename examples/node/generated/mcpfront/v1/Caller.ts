// Original file: ../../proto/mcpfront/v1/backend.proto


export interface Caller {
  'issuer'?: (string);
  'subject'?: (string);
  'scopes'?: (string)[];
  'address'?: (string);
  'claims'?: (Buffer | Uint8Array | string);
}

export interface Caller__Output {
  'issuer': (string);
  'subject': (string);
  'scopes': (string)[];
  'address': (string);
  'claims': (Buffer);
}
