// Original file: ../../proto/mcpfront/v1/content.proto


export interface Icon {
  'src'?: (string);
  'mimeType'?: (string);
  'sizes'?: (string)[];
  'theme'?: (string);
}

export interface Icon__Output {
  'src': (string);
  'mimeType': (string);
  'sizes': (string)[];
  'theme': (string);
}
