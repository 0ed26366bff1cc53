// Original file: ../../proto/mcpfront/v1/task.proto

import type * as grpc from '@grpc/grpc-js'
import type { MethodDefinition } from '@grpc/proto-loader'
import type { ReportTasksRequest as _mcpfront_v1_ReportTasksRequest, ReportTasksRequest__Output as _mcpfront_v1_ReportTasksRequest__Output } from '../../mcpfront/v1/ReportTasksRequest.ts';
import type { ReportTasksResponse as _mcpfront_v1_ReportTasksResponse, ReportTasksResponse__Output as _mcpfront_v1_ReportTasksResponse__Output } from '../../mcpfront/v1/ReportTasksResponse.ts';

export interface TaskServiceClient extends grpc.Client {
  ReportTasks(argument: _mcpfront_v1_ReportTasksRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  ReportTasks(argument: _mcpfront_v1_ReportTasksRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  ReportTasks(argument: _mcpfront_v1_ReportTasksRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  ReportTasks(argument: _mcpfront_v1_ReportTasksRequest, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  reportTasks(argument: _mcpfront_v1_ReportTasksRequest, metadata: grpc.Metadata, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  reportTasks(argument: _mcpfront_v1_ReportTasksRequest, metadata: grpc.Metadata, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  reportTasks(argument: _mcpfront_v1_ReportTasksRequest, options: grpc.CallOptions, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  reportTasks(argument: _mcpfront_v1_ReportTasksRequest, callback: grpc.requestCallback<_mcpfront_v1_ReportTasksResponse__Output>): grpc.ClientUnaryCall;
  
}

export interface TaskServiceHandlers extends grpc.UntypedServiceImplementation {
  ReportTasks: grpc.handleUnaryCall<_mcpfront_v1_ReportTasksRequest__Output, _mcpfront_v1_ReportTasksResponse>;
  
}

export interface TaskServiceDefinition extends grpc.ServiceDefinition {
  ReportTasks: MethodDefinition<_mcpfront_v1_ReportTasksRequest, _mcpfront_v1_ReportTasksResponse, _mcpfront_v1_ReportTasksRequest__Output, _mcpfront_v1_ReportTasksResponse__Output>
}
