// Original file: ../../proto/mcpfront/v1/backend.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { CallToolRequest as _mcpfront_v1_CallToolRequest, CallToolRequest__Output as _mcpfront_v1_CallToolRequest__Output } from '../../mcpfront/v1/CallToolRequest.ts';
import type { CallToolResponse as _mcpfront_v1_CallToolResponse, CallToolResponse__Output as _mcpfront_v1_CallToolResponse__Output } from '../../mcpfront/v1/CallToolResponse.ts';
import type { CompleteRequest as _mcpfront_v1_CompleteRequest, CompleteRequest__Output as _mcpfront_v1_CompleteRequest__Output } from '../../mcpfront/v1/CompleteRequest.ts';
import type { CompleteResponse as _mcpfront_v1_CompleteResponse, CompleteResponse__Output as _mcpfront_v1_CompleteResponse__Output } from '../../mcpfront/v1/CompleteResponse.ts';
import type { DescribeRequest as _mcpfront_v1_DescribeRequest, DescribeRequest__Output as _mcpfront_v1_DescribeRequest__Output } from '../../mcpfront/v1/DescribeRequest.ts';
import type { DescribeResponse as _mcpfront_v1_DescribeResponse, DescribeResponse__Output as _mcpfront_v1_DescribeResponse__Output } from '../../mcpfront/v1/DescribeResponse.ts';
import type { GetPromptRequest as _mcpfront_v1_GetPromptRequest, GetPromptRequest__Output as _mcpfront_v1_GetPromptRequest__Output } from '../../mcpfront/v1/GetPromptRequest.ts';
import type { GetPromptResponse as _mcpfront_v1_GetPromptResponse, GetPromptResponse__Output as _mcpfront_v1_GetPromptResponse__Output } from '../../mcpfront/v1/GetPromptResponse.ts';
import type { ReadResourceRequest as _mcpfront_v1_ReadResourceRequest, ReadResourceRequest__Output as _mcpfront_v1_ReadResourceRequest__Output } from '../../mcpfront/v1/ReadResourceRequest.ts';
import type { ReadResourceResponse as _mcpfront_v1_ReadResourceResponse, ReadResourceResponse__Output as _mcpfront_v1_ReadResourceResponse__Output } from '../../mcpfront/v1/ReadResourceResponse.ts';

export interface BackendServiceClient extends grpc.Client {
  CallTool(argument: _mcpfront_v1_CallToolRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_CallToolResponse__Output>;
  CallTool(argument: _mcpfront_v1_CallToolRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_CallToolResponse__Output>;
  callTool(argument: _mcpfront_v1_CallToolRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_CallToolResponse__Output>;
  callTool(argument: _mcpfront_v1_CallToolRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_CallToolResponse__Output>;
  
  Complete(argument: _mcpfront_v1_CompleteRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  Complete(argument: _mcpfront_v1_CompleteRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  Complete(argument: _mcpfront_v1_CompleteRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  Complete(argument: _mcpfront_v1_CompleteRequest, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  complete(argument: _mcpfront_v1_CompleteRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  complete(argument: _mcpfront_v1_CompleteRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  complete(argument: _mcpfront_v1_CompleteRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  complete(argument: _mcpfront_v1_CompleteRequest, callback: grpc.requestCallback<_mcpfront_v1_CompleteResponse__Output>): grpc.ClientUnaryCall;
  
  Describe(argument: _mcpfront_v1_DescribeRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  Describe(argument: _mcpfront_v1_DescribeRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  Describe(argument: _mcpfront_v1_DescribeRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  Describe(argument: _mcpfront_v1_DescribeRequest, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  describe(argument: _mcpfront_v1_DescribeRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  describe(argument: _mcpfront_v1_DescribeRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  describe(argument: _mcpfront_v1_DescribeRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  describe(argument: _mcpfront_v1_DescribeRequest, callback: grpc.requestCallback<_mcpfront_v1_DescribeResponse__Output>): grpc.ClientUnaryCall;
  
  GetPrompt(argument: _mcpfront_v1_GetPromptRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_GetPromptResponse__Output>;
  GetPrompt(argument: _mcpfront_v1_GetPromptRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_GetPromptResponse__Output>;
  getPrompt(argument: _mcpfront_v1_GetPromptRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_GetPromptResponse__Output>;
  getPrompt(argument: _mcpfront_v1_GetPromptRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_GetPromptResponse__Output>;
  
  ReadResource(argument: _mcpfront_v1_ReadResourceRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_ReadResourceResponse__Output>;
  ReadResource(argument: _mcpfront_v1_ReadResourceRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_ReadResourceResponse__Output>;
  readResource(argument: _mcpfront_v1_ReadResourceRequest, metadata: grpc.Metadata, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_ReadResourceResponse__Output>;
  readResource(argument: _mcpfront_v1_ReadResourceRequest, options?: grpc.CallOptions): grpc.ClientReadableStream<_mcpfront_v1_ReadResourceResponse__Output>;
  
}

export interface BackendServiceHandlers extends grpc.UntypedServiceImplementation {
  CallTool: grpc.handleServerStreamingCall<_mcpfront_v1_CallToolRequest__Output, _mcpfront_v1_CallToolResponse>;
  
  Complete: grpc.handleUnaryCall<_mcpfront_v1_CompleteRequest__Output, _mcpfront_v1_CompleteResponse>;
  
  Describe: grpc.handleUnaryCall<_mcpfront_v1_DescribeRequest__Output, _mcpfront_v1_DescribeResponse>;
  
  GetPrompt: grpc.handleServerStreamingCall<_mcpfront_v1_GetPromptRequest__Output, _mcpfront_v1_GetPromptResponse>;
  
  ReadResource: grpc.handleServerStreamingCall<_mcpfront_v1_ReadResourceRequest__Output, _mcpfront_v1_ReadResourceResponse>;
  
}

export interface BackendServiceDefinition extends grpc.ServiceDefinition {
  CallTool: MethodDefinition<_mcpfront_v1_CallToolRequest, _mcpfront_v1_CallToolResponse, _mcpfront_v1_CallToolRequest__Output, _mcpfront_v1_CallToolResponse__Output>
  Complete: MethodDefinition<_mcpfront_v1_CompleteRequest, _mcpfront_v1_CompleteResponse, _mcpfront_v1_CompleteRequest__Output, _mcpfront_v1_CompleteResponse__Output>
  Describe: MethodDefinition<_mcpfront_v1_DescribeRequest, _mcpfront_v1_DescribeResponse, _mcpfront_v1_DescribeRequest__Output, _mcpfront_v1_DescribeResponse__Output>
  GetPrompt: MethodDefinition<_mcpfront_v1_GetPromptRequest, _mcpfront_v1_GetPromptResponse, _mcpfront_v1_GetPromptRequest__Output, _mcpfront_v1_GetPromptResponse__Output>
  ReadResource: MethodDefinition<_mcpfront_v1_ReadResourceRequest, _mcpfront_v1_ReadResourceResponse, _mcpfront_v1_ReadResourceRequest__Output, _mcpfront_v1_ReadResourceResponse__Output>
}
