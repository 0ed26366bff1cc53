// Original file: ../../proto/mcpfront/v1/backend.proto


export interface TokenRefused {
}

export interface TokenRefused__Output {
}
