import type * as grpc from '@grpc/grpc-js';
import type { EnumTypeDefinition, MessageTypeDefinition } from '@grpc/proto-loader';

import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from './google/protobuf/Duration.ts';
import type { Annotations as _mcpfront_v1_Annotations, Annotations__Output as _mcpfront_v1_Annotations__Output } from './mcpfront/v1/Annotations.ts';
import type { BackendServiceClient as _mcpfront_v1_BackendServiceClient, BackendServiceDefinition as _mcpfront_v1_BackendServiceDefinition } from './mcpfront/v1/BackendService.ts';
import type { Call as _mcpfront_v1_Call, Call__Output as _mcpfront_v1_Call__Output } from './mcpfront/v1/Call.ts';
import type { CallToolRequest as _mcpfront_v1_CallToolRequest, CallToolRequest__Output as _mcpfront_v1_CallToolRequest__Output } from './mcpfront/v1/CallToolRequest.ts';
import type { CallToolResponse as _mcpfront_v1_CallToolResponse, CallToolResponse__Output as _mcpfront_v1_CallToolResponse__Output } from './mcpfront/v1/CallToolResponse.ts';
import type { Caller as _mcpfront_v1_Caller, Caller__Output as _mcpfront_v1_Caller__Output } from './mcpfront/v1/Caller.ts';
import type { CompleteRequest as _mcpfront_v1_CompleteRequest, CompleteRequest__Output as _mcpfront_v1_CompleteRequest__Output } from './mcpfront/v1/CompleteRequest.ts';
import type { CompleteResponse as _mcpfront_v1_CompleteResponse, CompleteResponse__Output as _mcpfront_v1_CompleteResponse__Output } from './mcpfront/v1/CompleteResponse.ts';
import type { Content as _mcpfront_v1_Content, Content__Output as _mcpfront_v1_Content__Output } from './mcpfront/v1/Content.ts';
import type { DeregisterRequest as _mcpfront_v1_DeregisterRequest, DeregisterRequest__Output as _mcpfront_v1_DeregisterRequest__Output } from './mcpfront/v1/DeregisterRequest.ts';
import type { DeregisterResponse as _mcpfront_v1_DeregisterResponse, DeregisterResponse__Output as _mcpfront_v1_DeregisterResponse__Output } from './mcpfront/v1/DeregisterResponse.ts';
import type { DescribeRequest as _mcpfront_v1_DescribeRequest, DescribeRequest__Output as _mcpfront_v1_DescribeRequest__Output } from './mcpfront/v1/DescribeRequest.ts';
import type { DescribeResponse as _mcpfront_v1_DescribeResponse, DescribeResponse__Output as _mcpfront_v1_DescribeResponse__Output } from './mcpfront/v1/DescribeResponse.ts';
import type { Event as _mcpfront_v1_Event, Event__Output as _mcpfront_v1_Event__Output } from './mcpfront/v1/Event.ts';
import type { Failure as _mcpfront_v1_Failure, Failure__Output as _mcpfront_v1_Failure__Output } from './mcpfront/v1/Failure.ts';
import type { GetPromptRequest as _mcpfront_v1_GetPromptRequest, GetPromptRequest__Output as _mcpfront_v1_GetPromptRequest__Output } from './mcpfront/v1/GetPromptRequest.ts';
import type { GetPromptResponse as _mcpfront_v1_GetPromptResponse, GetPromptResponse__Output as _mcpfront_v1_GetPromptResponse__Output } from './mcpfront/v1/GetPromptResponse.ts';
import type { Header as _mcpfront_v1_Header, Header__Output as _mcpfront_v1_Header__Output } from './mcpfront/v1/Header.ts';
import type { Icon as _mcpfront_v1_Icon, Icon__Output as _mcpfront_v1_Icon__Output } from './mcpfront/v1/Icon.ts';
import type { InputRequired as _mcpfront_v1_InputRequired, InputRequired__Output as _mcpfront_v1_InputRequired__Output } from './mcpfront/v1/InputRequired.ts';
import type { Instance as _mcpfront_v1_Instance, Instance__Output as _mcpfront_v1_Instance__Output } from './mcpfront/v1/Instance.ts';
import type { Log as _mcpfront_v1_Log, Log__Output as _mcpfront_v1_Log__Output } from './mcpfront/v1/Log.ts';
import type { Manifest as _mcpfront_v1_Manifest, Manifest__Output as _mcpfront_v1_Manifest__Output } from './mcpfront/v1/Manifest.ts';
import type { Media as _mcpfront_v1_Media, Media__Output as _mcpfront_v1_Media__Output } from './mcpfront/v1/Media.ts';
import type { NotifyRequest as _mcpfront_v1_NotifyRequest, NotifyRequest__Output as _mcpfront_v1_NotifyRequest__Output } from './mcpfront/v1/NotifyRequest.ts';
import type { NotifyResponse as _mcpfront_v1_NotifyResponse, NotifyResponse__Output as _mcpfront_v1_NotifyResponse__Output } from './mcpfront/v1/NotifyResponse.ts';
import type { Omission as _mcpfront_v1_Omission, Omission__Output as _mcpfront_v1_Omission__Output } from './mcpfront/v1/Omission.ts';
import type { Progress as _mcpfront_v1_Progress, Progress__Output as _mcpfront_v1_Progress__Output } from './mcpfront/v1/Progress.ts';
import type { Prompt as _mcpfront_v1_Prompt, Prompt__Output as _mcpfront_v1_Prompt__Output } from './mcpfront/v1/Prompt.ts';
import type { PromptArgument as _mcpfront_v1_PromptArgument, PromptArgument__Output as _mcpfront_v1_PromptArgument__Output } from './mcpfront/v1/PromptArgument.ts';
import type { PromptMessage as _mcpfront_v1_PromptMessage, PromptMessage__Output as _mcpfront_v1_PromptMessage__Output } from './mcpfront/v1/PromptMessage.ts';
import type { PromptResult as _mcpfront_v1_PromptResult, PromptResult__Output as _mcpfront_v1_PromptResult__Output } from './mcpfront/v1/PromptResult.ts';
import type { ReadResourceRequest as _mcpfront_v1_ReadResourceRequest, ReadResourceRequest__Output as _mcpfront_v1_ReadResourceRequest__Output } from './mcpfront/v1/ReadResourceRequest.ts';
import type { ReadResourceResponse as _mcpfront_v1_ReadResourceResponse, ReadResourceResponse__Output as _mcpfront_v1_ReadResourceResponse__Output } from './mcpfront/v1/ReadResourceResponse.ts';
import type { Refusal as _mcpfront_v1_Refusal, Refusal__Output as _mcpfront_v1_Refusal__Output } from './mcpfront/v1/Refusal.ts';
import type { RegisterRequest as _mcpfront_v1_RegisterRequest, RegisterRequest__Output as _mcpfront_v1_RegisterRequest__Output } from './mcpfront/v1/RegisterRequest.ts';
import type { RegisterResponse as _mcpfront_v1_RegisterResponse, RegisterResponse__Output as _mcpfront_v1_RegisterResponse__Output } from './mcpfront/v1/RegisterResponse.ts';
import type { RegistryServiceClient as _mcpfront_v1_RegistryServiceClient, RegistryServiceDefinition as _mcpfront_v1_RegistryServiceDefinition } from './mcpfront/v1/RegistryService.ts';
import type { ReportTasksRequest as _mcpfront_v1_ReportTasksRequest, ReportTasksRequest__Output as _mcpfront_v1_ReportTasksRequest__Output } from './mcpfront/v1/ReportTasksRequest.ts';
import type { ReportTasksResponse as _mcpfront_v1_ReportTasksResponse, ReportTasksResponse__Output as _mcpfront_v1_ReportTasksResponse__Output } from './mcpfront/v1/ReportTasksResponse.ts';
import type { Resource as _mcpfront_v1_Resource, Resource__Output as _mcpfront_v1_Resource__Output } from './mcpfront/v1/Resource.ts';
import type { ResourceChange as _mcpfront_v1_ResourceChange, ResourceChange__Output as _mcpfront_v1_ResourceChange__Output } from './mcpfront/v1/ResourceChange.ts';
import type { ResourceContents as _mcpfront_v1_ResourceContents, ResourceContents__Output as _mcpfront_v1_ResourceContents__Output } from './mcpfront/v1/ResourceContents.ts';
import type { ResourceResult as _mcpfront_v1_ResourceResult, ResourceResult__Output as _mcpfront_v1_ResourceResult__Output } from './mcpfront/v1/ResourceResult.ts';
import type { ResourceTemplate as _mcpfront_v1_ResourceTemplate, ResourceTemplate__Output as _mcpfront_v1_ResourceTemplate__Output } from './mcpfront/v1/ResourceTemplate.ts';
import type { TaskReport as _mcpfront_v1_TaskReport, TaskReport__Output as _mcpfront_v1_TaskReport__Output } from './mcpfront/v1/TaskReport.ts';
import type { TaskRun as _mcpfront_v1_TaskRun, TaskRun__Output as _mcpfront_v1_TaskRun__Output } from './mcpfront/v1/TaskRun.ts';
import type { TaskServiceClient as _mcpfront_v1_TaskServiceClient, TaskServiceDefinition as _mcpfront_v1_TaskServiceDefinition } from './mcpfront/v1/TaskService.ts';
import type { TaskStarted as _mcpfront_v1_TaskStarted, TaskStarted__Output as _mcpfront_v1_TaskStarted__Output } from './mcpfront/v1/TaskStarted.ts';
import type { TaskVerdict as _mcpfront_v1_TaskVerdict, TaskVerdict__Output as _mcpfront_v1_TaskVerdict__Output } from './mcpfront/v1/TaskVerdict.ts';
import type { TokenRefused as _mcpfront_v1_TokenRefused, TokenRefused__Output as _mcpfront_v1_TokenRefused__Output } from './mcpfront/v1/TokenRefused.ts';
import type { Tool as _mcpfront_v1_Tool, Tool__Output as _mcpfront_v1_Tool__Output } from './mcpfront/v1/Tool.ts';
import type { ToolAnnotations as _mcpfront_v1_ToolAnnotations, ToolAnnotations__Output as _mcpfront_v1_ToolAnnotations__Output } from './mcpfront/v1/ToolAnnotations.ts';
import type { ToolResult as _mcpfront_v1_ToolResult, ToolResult__Output as _mcpfront_v1_ToolResult__Output } from './mcpfront/v1/ToolResult.ts';
import type { UriPrefix as _mcpfront_v1_UriPrefix, UriPrefix__Output as _mcpfront_v1_UriPrefix__Output } from './mcpfront/v1/UriPrefix.ts';

type SubtypeConstructor<Constructor extends new (...args: any) => any, Subtype> = {
  new(...args: ConstructorParameters<Constructor>): Subtype;
};

export interface ProtoGrpcType {
  google: {
    protobuf: {
      Duration: MessageTypeDefinition<_google_protobuf_Duration, _google_protobuf_Duration__Output>
    }
  }
  mcpfront: {
    v1: {
      Annotations: MessageTypeDefinition<_mcpfront_v1_Annotations, _mcpfront_v1_Annotations__Output>
      BackendService: SubtypeConstructor<typeof grpc.Client, _mcpfront_v1_BackendServiceClient> & { service: _mcpfront_v1_BackendServiceDefinition }
      Call: MessageTypeDefinition<_mcpfront_v1_Call, _mcpfront_v1_Call__Output>
      CallToolRequest: MessageTypeDefinition<_mcpfront_v1_CallToolRequest, _mcpfront_v1_CallToolRequest__Output>
      CallToolResponse: MessageTypeDefinition<_mcpfront_v1_CallToolResponse, _mcpfront_v1_CallToolResponse__Output>
      Caller: MessageTypeDefinition<_mcpfront_v1_Caller, _mcpfront_v1_Caller__Output>
      CompleteRequest: MessageTypeDefinition<_mcpfront_v1_CompleteRequest, _mcpfront_v1_CompleteRequest__Output>
      CompleteResponse: MessageTypeDefinition<_mcpfront_v1_CompleteResponse, _mcpfront_v1_CompleteResponse__Output>
      Content: MessageTypeDefinition<_mcpfront_v1_Content, _mcpfront_v1_Content__Output>
      DeregisterRequest: MessageTypeDefinition<_mcpfront_v1_DeregisterRequest, _mcpfront_v1_DeregisterRequest__Output>
      DeregisterResponse: MessageTypeDefinition<_mcpfront_v1_DeregisterResponse, _mcpfront_v1_DeregisterResponse__Output>
      DescribeRequest: MessageTypeDefinition<_mcpfront_v1_DescribeRequest, _mcpfront_v1_DescribeRequest__Output>
      DescribeResponse: MessageTypeDefinition<_mcpfront_v1_DescribeResponse, _mcpfront_v1_DescribeResponse__Output>
      Event: MessageTypeDefinition<_mcpfront_v1_Event, _mcpfront_v1_Event__Output>
      Failure: MessageTypeDefinition<_mcpfront_v1_Failure, _mcpfront_v1_Failure__Output>
      GetPromptRequest: MessageTypeDefinition<_mcpfront_v1_GetPromptRequest, _mcpfront_v1_GetPromptRequest__Output>
      GetPromptResponse: MessageTypeDefinition<_mcpfront_v1_GetPromptResponse, _mcpfront_v1_GetPromptResponse__Output>
      Header: MessageTypeDefinition<_mcpfront_v1_Header, _mcpfront_v1_Header__Output>
      HeaderOrigin: EnumTypeDefinition
      Icon: MessageTypeDefinition<_mcpfront_v1_Icon, _mcpfront_v1_Icon__Output>
      InputRequired: MessageTypeDefinition<_mcpfront_v1_InputRequired, _mcpfront_v1_InputRequired__Output>
      Instance: MessageTypeDefinition<_mcpfront_v1_Instance, _mcpfront_v1_Instance__Output>
      Log: MessageTypeDefinition<_mcpfront_v1_Log, _mcpfront_v1_Log__Output>
      LogLevel: EnumTypeDefinition
      Manifest: MessageTypeDefinition<_mcpfront_v1_Manifest, _mcpfront_v1_Manifest__Output>
      Media: MessageTypeDefinition<_mcpfront_v1_Media, _mcpfront_v1_Media__Output>
      NotifyRequest: MessageTypeDefinition<_mcpfront_v1_NotifyRequest, _mcpfront_v1_NotifyRequest__Output>
      NotifyResponse: MessageTypeDefinition<_mcpfront_v1_NotifyResponse, _mcpfront_v1_NotifyResponse__Output>
      Omission: MessageTypeDefinition<_mcpfront_v1_Omission, _mcpfront_v1_Omission__Output>
      Progress: MessageTypeDefinition<_mcpfront_v1_Progress, _mcpfront_v1_Progress__Output>
      Prompt: MessageTypeDefinition<_mcpfront_v1_Prompt, _mcpfront_v1_Prompt__Output>
      PromptArgument: MessageTypeDefinition<_mcpfront_v1_PromptArgument, _mcpfront_v1_PromptArgument__Output>
      PromptMessage: MessageTypeDefinition<_mcpfront_v1_PromptMessage, _mcpfront_v1_PromptMessage__Output>
      PromptResult: MessageTypeDefinition<_mcpfront_v1_PromptResult, _mcpfront_v1_PromptResult__Output>
      ReadResourceRequest: MessageTypeDefinition<_mcpfront_v1_ReadResourceRequest, _mcpfront_v1_ReadResourceRequest__Output>
      ReadResourceResponse: MessageTypeDefinition<_mcpfront_v1_ReadResourceResponse, _mcpfront_v1_ReadResourceResponse__Output>
      Refusal: MessageTypeDefinition<_mcpfront_v1_Refusal, _mcpfront_v1_Refusal__Output>
      RefusalKind: EnumTypeDefinition
      RegisterRequest: MessageTypeDefinition<_mcpfront_v1_RegisterRequest, _mcpfront_v1_RegisterRequest__Output>
      RegisterResponse: MessageTypeDefinition<_mcpfront_v1_RegisterResponse, _mcpfront_v1_RegisterResponse__Output>
      RegistryService: SubtypeConstructor<typeof grpc.Client, _mcpfront_v1_RegistryServiceClient> & { service: _mcpfront_v1_RegistryServiceDefinition }
      ReportTasksRequest: MessageTypeDefinition<_mcpfront_v1_ReportTasksRequest, _mcpfront_v1_ReportTasksRequest__Output>
      ReportTasksResponse: MessageTypeDefinition<_mcpfront_v1_ReportTasksResponse, _mcpfront_v1_ReportTasksResponse__Output>
      Resource: MessageTypeDefinition<_mcpfront_v1_Resource, _mcpfront_v1_Resource__Output>
      ResourceChange: MessageTypeDefinition<_mcpfront_v1_ResourceChange, _mcpfront_v1_ResourceChange__Output>
      ResourceContents: MessageTypeDefinition<_mcpfront_v1_ResourceContents, _mcpfront_v1_ResourceContents__Output>
      ResourceResult: MessageTypeDefinition<_mcpfront_v1_ResourceResult, _mcpfront_v1_ResourceResult__Output>
      ResourceTemplate: MessageTypeDefinition<_mcpfront_v1_ResourceTemplate, _mcpfront_v1_ResourceTemplate__Output>
      Role: EnumTypeDefinition
      TaskReport: MessageTypeDefinition<_mcpfront_v1_TaskReport, _mcpfront_v1_TaskReport__Output>
      TaskRun: MessageTypeDefinition<_mcpfront_v1_TaskRun, _mcpfront_v1_TaskRun__Output>
      TaskService: SubtypeConstructor<typeof grpc.Client, _mcpfront_v1_TaskServiceClient> & { service: _mcpfront_v1_TaskServiceDefinition }
      TaskStarted: MessageTypeDefinition<_mcpfront_v1_TaskStarted, _mcpfront_v1_TaskStarted__Output>
      TaskSupport: EnumTypeDefinition
      TaskVerdict: MessageTypeDefinition<_mcpfront_v1_TaskVerdict, _mcpfront_v1_TaskVerdict__Output>
      TaskVerdictKind: EnumTypeDefinition
      TokenRefused: MessageTypeDefinition<_mcpfront_v1_TokenRefused, _mcpfront_v1_TokenRefused__Output>
      Tool: MessageTypeDefinition<_mcpfront_v1_Tool, _mcpfront_v1_Tool__Output>
      ToolAnnotations: MessageTypeDefinition<_mcpfront_v1_ToolAnnotations, _mcpfront_v1_ToolAnnotations__Output>
      ToolResult: MessageTypeDefinition<_mcpfront_v1_ToolResult, _mcpfront_v1_ToolResult__Output>
      UriPrefix: MessageTypeDefinition<_mcpfront_v1_UriPrefix, _mcpfront_v1_UriPrefix__Output>
    }
  }
}

