// Original file: ../../proto/mcpfront/v1/registry.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { DeregisterRequest as _mcpfront_v1_DeregisterRequest, DeregisterRequest__Output as _mcpfront_v1_DeregisterRequest__Output } from '../../mcpfront/v1/DeregisterRequest.ts';
import type { DeregisterResponse as _mcpfront_v1_DeregisterResponse, DeregisterResponse__Output as _mcpfront_v1_DeregisterResponse__Output } from '../../mcpfront/v1/DeregisterResponse.ts';
import type { NotifyRequest as _mcpfront_v1_NotifyRequest, NotifyRequest__Output as _mcpfront_v1_NotifyRequest__Output } from '../../mcpfront/v1/NotifyRequest.ts';
import type { NotifyResponse as _mcpfront_v1_NotifyResponse, NotifyResponse__Output as _mcpfront_v1_NotifyResponse__Output } from '../../mcpfront/v1/NotifyResponse.ts';
import type { RegisterRequest as _mcpfront_v1_RegisterRequest, RegisterRequest__Output as _mcpfront_v1_RegisterRequest__Output } from '../../mcpfront/v1/RegisterRequest.ts';
import type { RegisterResponse as _mcpfront_v1_RegisterResponse, RegisterResponse__Output as _mcpfront_v1_RegisterResponse__Output } from '../../mcpfront/v1/RegisterResponse.ts';

export interface RegistryServiceClient extends grpc.Client {
  Deregister(argument: _mcpfront_v1_DeregisterRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  Deregister(argument: _mcpfront_v1_DeregisterRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  Deregister(argument: _mcpfront_v1_DeregisterRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  Deregister(argument: _mcpfront_v1_DeregisterRequest, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  deregister(argument: _mcpfront_v1_DeregisterRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  deregister(argument: _mcpfront_v1_DeregisterRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  deregister(argument: _mcpfront_v1_DeregisterRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  deregister(argument: _mcpfront_v1_DeregisterRequest, callback: grpc.requestCallback<_mcpfront_v1_DeregisterResponse__Output>): grpc.ClientUnaryCall;
  
  Notify(argument: _mcpfront_v1_NotifyRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  Notify(argument: _mcpfront_v1_NotifyRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  Notify(argument: _mcpfront_v1_NotifyRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  Notify(argument: _mcpfront_v1_NotifyRequest, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  notify(argument: _mcpfront_v1_NotifyRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  notify(argument: _mcpfront_v1_NotifyRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  notify(argument: _mcpfront_v1_NotifyRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  notify(argument: _mcpfront_v1_NotifyRequest, callback: grpc.requestCallback<_mcpfront_v1_NotifyResponse__Output>): grpc.ClientUnaryCall;
  
  Register(argument: _mcpfront_v1_RegisterRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  Register(argument: _mcpfront_v1_RegisterRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  Register(argument: _mcpfront_v1_RegisterRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  Register(argument: _mcpfront_v1_RegisterRequest, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  register(argument: _mcpfront_v1_RegisterRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  register(argument: _mcpfront_v1_RegisterRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  register(argument: _mcpfront_v1_RegisterRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  register(argument: _mcpfront_v1_RegisterRequest, callback: grpc.requestCallback<_mcpfront_v1_RegisterResponse__Output>): grpc.ClientUnaryCall;
  
}

export interface RegistryServiceHandlers extends grpc.UntypedServiceImplementation {
  Deregister: grpc.handleUnaryCall<_mcpfront_v1_DeregisterRequest__Output, _mcpfront_v1_DeregisterResponse>;
  
  Notify: grpc.handleUnaryCall<_mcpfront_v1_NotifyRequest__Output, _mcpfront_v1_NotifyResponse>;
  
  Register: grpc.handleUnaryCall<_mcpfront_v1_RegisterRequest__Output, _mcpfront_v1_RegisterResponse>;
  
}

export interface RegistryServiceDefinition extends grpc.ServiceDefinition {
  Deregister: MethodDefinition<_mcpfront_v1_DeregisterRequest, _mcpfront_v1_DeregisterResponse, _mcpfront_v1_DeregisterRequest__Output, _mcpfront_v1_DeregisterResponse__Output>
  Notify: MethodDefinition<_mcpfront_v1_NotifyRequest, _mcpfront_v1_NotifyResponse, _mcpfront_v1_NotifyRequest__Output, _mcpfront_v1_NotifyResponse__Output>
  Register: MethodDefinition<_mcpfront_v1_RegisterRequest, _mcpfront_v1_RegisterResponse, _mcpfront_v1_RegisterRequest__Output, _mcpfront_v1_RegisterResponse__Output>
}
