// Original file: ../../proto/mcpfront/v1/content.proto


export interface ResourceContents {
  'uri'?: (string);
  'mimeType'?: (string);
  'text'?: (string);
  'blob'?: (Buffer | Uint8Array | string);
  'meta'?: (Buffer | Uint8Array | string);
  'body'?: "text"|"blob";
}

export interface ResourceContents__Output {
  'uri': (string);
  'mimeType': (string);
  'text'?: (string);
  'blob'?: (Buffer);
  'meta': (Buffer);
  'body'?: "text"|"blob";
}
