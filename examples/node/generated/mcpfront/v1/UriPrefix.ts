// Original file: ../../proto/mcpfront/v1/manifest.proto


export interface UriPrefix {
  'prefix'?: (string);
  'scopes'?: (string)[];
}

export interface UriPrefix__Output {
  'prefix': (string);
  'scopes': (string)[];
}
