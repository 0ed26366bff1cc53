// Original file: ../../proto/mcpfront/v1/manifest.proto


export interface ToolAnnotations {
  'title'?: (string);
  'readOnly'?: (boolean);
  'destructive'?: (boolean);
  'idempotent'?: (boolean);
  'openWorld'?: (boolean);
  '_readOnly'?: "readOnly";
  '_destructive'?: "destructive";
  '_idempotent'?: "idempotent";
  '_openWorld'?: "openWorld";
}

export interface ToolAnnotations__Output {
  'title': (string);
  'readOnly'?: (boolean);
  'destructive'?: (boolean);
  'idempotent'?: (boolean);
  'openWorld'?: (boolean);
  '_readOnly'?: "readOnly";
  '_destructive'?: "destructive";
  '_idempotent'?: "idempotent";
  '_openWorld'?: "openWorld";
}
