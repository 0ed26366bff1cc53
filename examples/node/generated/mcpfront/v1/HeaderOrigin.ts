// Original file: ../../proto/mcpfront/v1/backend.proto

export const HeaderOrigin = {
  HEADER_ORIGIN_UNSPECIFIED: 'HEADER_ORIGIN_UNSPECIFIED',
  HEADER_ORIGIN_CALLER: 'HEADER_ORIGIN_CALLER',
  HEADER_ORIGIN_SHARED: 'HEADER_ORIGIN_SHARED',
} as const;

export type HeaderOrigin =
  | 'HEADER_ORIGIN_UNSPECIFIED'
  | 0
  | 'HEADER_ORIGIN_CALLER'
  | 1
  | 'HEADER_ORIGIN_SHARED'
  | 2

export type HeaderOrigin__Output = typeof HeaderOrigin[keyof typeof HeaderOrigin]
