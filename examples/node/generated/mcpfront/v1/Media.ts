// Original file: ../../proto/mcpfront/v1/content.proto


export interface Media {
  'data'?: (Buffer | Uint8Array | string);
  'mimeType'?: (string);
}

export interface Media__Output {
  'data': (Buffer);
  'mimeType': (string);
}
