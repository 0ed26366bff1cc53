// Original file: ../../proto/mcpfront/v1/backend.proto


export interface InputRequired {
  'requests'?: (Buffer | Uint8Array | string);
  'state'?: (Buffer | Uint8Array | string);
}

export interface InputRequired__Output {
  'requests': (Buffer);
  'state': (Buffer);
}
