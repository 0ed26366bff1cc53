package grpcadapter

import (
	"context"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/emptypb"
)

// types finds what an Any holds, which need not be in any file that the services import.
type types struct {
	server *server
	local  *dynamicpb.Types
	// asked holds the types that reflection has told, by name.
	asked sync.Map
}

func newTypes(s *server, found *descriptors) *types {
	return &types{server: s, local: dynamicpb.NewTypes(&found.files)}
}

func (t *types) find(ctx context.Context, name protoreflect.FullName) (protoreflect.MessageType, error) {
	if found, err := t.local.FindMessageByName(name); err == nil {
		return found, nil
	}
	if found, err := protoregistry.GlobalTypes.FindMessageByName(name); err == nil && strings.HasPrefix(string(name), "google.") {
		return found, nil
	}
	stored, _ := t.asked.Load(name)
	if found, ok := stored.(protoreflect.MessageType); ok {
		return found, nil
	}
	if t.server.config.DescriptorSet != "" || !name.IsValid() {
		return nil, protoregistry.NotFound
	}
	told, err := t.server.discover(ctx, name)
	if err != nil {
		return nil, protoregistry.NotFound
	}
	found, err := dynamicpb.NewTypes(&told.files).FindMessageByName(name)
	if err == nil {
		t.asked.Store(name, found)
	}
	return found, err
}

// resolver is types for the length of one call, in the form that protojson asks for.
type resolver struct {
	*dynamicpb.Types
	find func(protoreflect.FullName) (protoreflect.MessageType, error)
}

func (r resolver) FindMessageByURL(url string) (protoreflect.MessageType, error) {
	return r.find(protoreflect.FullName(url[strings.LastIndexByte(url, '/')+1:]))
}

func (t *types) forRequest(ctx context.Context) resolver {
	return resolver{t.local, func(name protoreflect.FullName) (protoreflect.MessageType, error) { return t.find(ctx, name) }}
}

// forResponse reads an unknown type as empty, so that the rest of an answer is not lost.
func (t *types) forResponse(ctx context.Context) resolver {
	known := map[protoreflect.FullName]protoreflect.MessageType{}
	return resolver{t.local, func(name protoreflect.FullName) (protoreflect.MessageType, error) {
		if known[name] == nil {
			known[name] = new(emptypb.Empty).ProtoReflect().Type()
			if found, err := t.find(ctx, name); err == nil {
				known[name] = found
			}
		}
		return known[name], nil
	}}
}
