// Original file: ../../proto/mcpfront/v1/backend.proto


export interface TaskStarted {
}

export interface TaskStarted__Output {
}
