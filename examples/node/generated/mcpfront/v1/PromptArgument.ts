// Original file: ../../proto/mcpfront/v1/manifest.proto


export interface PromptArgument {
  'name'?: (string);
  'title'?: (string);
  'description'?: (string);
  'required'?: (boolean);
}

export interface PromptArgument__Output {
  'name': (string);
  'title': (string);
  'description': (string);
  'required': (boolean);
}
