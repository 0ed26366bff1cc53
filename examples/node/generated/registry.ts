import type * as grpc from '@grpc/grpc-js';
import type { EnumTypeDefinition, MessageTypeDefinition } from '@grpc/proto-loader';

import type { Duration as _google_protobuf_Duration, Duration__Output as _google_protobuf_Duration__Output } from './google/protobuf/Duration.ts';
import type { Annotations as _mcpfront_v1_Annotations, Annotations__Output as _mcpfront_v1_Annotations__Output } from './mcpfront/v1/Annotations.ts';
import type { Content as _mcpfront_v1_Content, Content__Output as _mcpfront_v1_Content__Output } from './mcpfront/v1/Content.ts';
import type { DeregisterRequest as _mcpfront_v1_DeregisterRequest, DeregisterRequest__Output as _mcpfront_v1_DeregisterRequest__Output } from './mcpfront/v1/DeregisterRequest.ts';
import type { DeregisterResponse as _mcpfront_v1_DeregisterResponse, DeregisterResponse__Output as _mcpfront_v1_DeregisterResponse__Output } from './mcpfront/v1/DeregisterResponse.ts';
import type { Icon as _mcpfront_v1_Icon, Icon__Output as _mcpfront_v1_Icon__Output } from './mcpfront/v1/Icon.ts';
import type { Instance as _mcpfront_v1_Instance, Instance__Output as _mcpfront_v1_Instance__Output } from './mcpfront/v1/Instance.ts';
import type { Manifest as _mcpfront_v1_Manifest, Manifest__Output as _mcpfront_v1_Manifest__Output } from './mcpfront/v1/Manifest.ts';
import type { Media as _mcpfront_v1_Media, Media__Output as _mcpfront_v1_Media__Output } from './mcpfront/v1/Media.ts';
import type { NotifyRequest as _mcpfront_v1_NotifyRequest, NotifyRequest__Output as _mcpfront_v1_NotifyRequest__Output } from './mcpfront/v1/NotifyRequest.ts';
import type { NotifyResponse as _mcpfront_v1_NotifyResponse, NotifyResponse__Output as _mcpfront_v1_NotifyResponse__Output } from './mcpfront/v1/NotifyResponse.ts';
import type { Omission as _mcpfront_v1_Omission, Omission__Output as _mcpfront_v1_Omission__Output } from './mcpfront/v1/Omission.ts';
import type { Prompt as _mcpfront_v1_Prompt, Prompt__Output as _mcpfront_v1_Prompt__Output } from './mcpfront/v1/Prompt.ts';
import type { PromptArgument as _mcpfront_v1_PromptArgument, PromptArgument__Output as _mcpfront_v1_PromptArgument__Output } from './mcpfront/v1/PromptArgument.ts';
import type { RegisterRequest as _mcpfront_v1_RegisterRequest, RegisterRequest__Output as _mcpfront_v1_RegisterRequest__Output } from './mcpfront/v1/RegisterRequest.ts';
import type { RegisterResponse as _mcpfront_v1_RegisterResponse, RegisterResponse__Output as _mcpfront_v1_RegisterResponse__Output } from './mcpfront/v1/RegisterResponse.ts';
import type { RegistryServiceClient as _mcpfront_v1_RegistryServiceClient, RegistryServiceDefinition as _mcpfront_v1_RegistryServiceDefinition } from './mcpfront/v1/RegistryService.ts';
import type { Resource as _mcpfront_v1_Resource, Resource__Output as _mcpfront_v1_Resource__Output } from './mcpfront/v1/Resource.ts';
import type { ResourceChange as _mcpfront_v1_ResourceChange, ResourceChange__Output as _mcpfront_v1_ResourceChange__Output } from './mcpfront/v1/ResourceChange.ts';
import type { ResourceContents as _mcpfront_v1_ResourceContents, ResourceContents__Output as _mcpfront_v1_ResourceContents__Output } from './mcpfront/v1/ResourceContents.ts';
import type { ResourceTemplate as _mcpfront_v1_ResourceTemplate, ResourceTemplate__Output as _mcpfront_v1_ResourceTemplate__Output } from './mcpfront/v1/ResourceTemplate.ts';
import type { Tool as _mcpfront_v1_Tool, Tool__Output as _mcpfront_v1_Tool__Output } from './mcpfront/v1/Tool.ts';
import type { ToolAnnotations as _mcpfront_v1_ToolAnnotations, ToolAnnotations__Output as _mcpfront_v1_ToolAnnotations__Output } from './mcpfront/v1/ToolAnnotations.ts';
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
      Content: MessageTypeDefinition<_mcpfront_v1_Content, _mcpfront_v1_Content__Output>
      DeregisterRequest: MessageTypeDefinition<_mcpfront_v1_DeregisterRequest, _mcpfront_v1_DeregisterRequest__Output>
      DeregisterResponse: MessageTypeDefinition<_mcpfront_v1_DeregisterResponse, _mcpfront_v1_DeregisterResponse__Output>
      Icon: MessageTypeDefinition<_mcpfront_v1_Icon, _mcpfront_v1_Icon__Output>
      Instance: MessageTypeDefinition<_mcpfront_v1_Instance, _mcpfront_v1_Instance__Output>
      Manifest: MessageTypeDefinition<_mcpfront_v1_Manifest, _mcpfront_v1_Manifest__Output>
      Media: MessageTypeDefinition<_mcpfront_v1_Media, _mcpfront_v1_Media__Output>
      NotifyRequest: MessageTypeDefinition<_mcpfront_v1_NotifyRequest, _mcpfront_v1_NotifyRequest__Output>
      NotifyResponse: MessageTypeDefinition<_mcpfront_v1_NotifyResponse, _mcpfront_v1_NotifyResponse__Output>
      Omission: MessageTypeDefinition<_mcpfront_v1_Omission, _mcpfront_v1_Omission__Output>
      Prompt: MessageTypeDefinition<_mcpfront_v1_Prompt, _mcpfront_v1_Prompt__Output>
      PromptArgument: MessageTypeDefinition<_mcpfront_v1_PromptArgument, _mcpfront_v1_PromptArgument__Output>
      RegisterRequest: MessageTypeDefinition<_mcpfront_v1_RegisterRequest, _mcpfront_v1_RegisterRequest__Output>
      RegisterResponse: MessageTypeDefinition<_mcpfront_v1_RegisterResponse, _mcpfront_v1_RegisterResponse__Output>
      RegistryService: SubtypeConstructor<typeof grpc.Client, _mcpfront_v1_RegistryServiceClient> & { service: _mcpfront_v1_RegistryServiceDefinition }
      Resource: MessageTypeDefinition<_mcpfront_v1_Resource, _mcpfront_v1_Resource__Output>
      ResourceChange: MessageTypeDefinition<_mcpfront_v1_ResourceChange, _mcpfront_v1_ResourceChange__Output>
      ResourceContents: MessageTypeDefinition<_mcpfront_v1_ResourceContents, _mcpfront_v1_ResourceContents__Output>
      ResourceTemplate: MessageTypeDefinition<_mcpfront_v1_ResourceTemplate, _mcpfront_v1_ResourceTemplate__Output>
      Role: EnumTypeDefinition
      TaskSupport: EnumTypeDefinition
      Tool: MessageTypeDefinition<_mcpfront_v1_Tool, _mcpfront_v1_Tool__Output>
      ToolAnnotations: MessageTypeDefinition<_mcpfront_v1_ToolAnnotations, _mcpfront_v1_ToolAnnotations__Output>
      UriPrefix: MessageTypeDefinition<_mcpfront_v1_UriPrefix, _mcpfront_v1_UriPrefix__Output>
    }
  }
}

