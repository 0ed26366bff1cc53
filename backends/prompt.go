package backends

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Prompt declares a message template that a user can pick. Only Name is required.
type Prompt struct {
	// Name has the same characters as a tool's.
	Name        string
	Title       string
	Description string
	Arguments   []Argument
	// Complete, if set, suggests values for the arguments.
	Complete Completer
	// Scopes are all needed to see, get or complete it.
	Scopes []string
	Icons  []Icon
	// Meta is MCP's _meta, a JSON object.
	Meta json.RawMessage
}

// Argument is a string that a prompt takes.
type Argument struct {
	Name        string
	Title       string
	Description string
	// Required makes the frontend refuse a request without it.
	Required bool
}

// Message is one turn of a prompt.
type Message struct {
	Role    Role
	Content Content
}

// AddPrompt declares a prompt.
func (b *Backend) AddPrompt(prompt Prompt, get func(ctx context.Context, arguments map[string]string) ([]Message, error)) {
	b.must(raw.KindPrompt, prompt.Name, needs(get != nil))
	declared := &pb.Prompt{
		Name: prompt.Name, Title: prompt.Title, Description: prompt.Description,
		Scopes: slices.Clone(prompt.Scopes), Icons: icons(prompt.Icons), Meta: slices.Clone(prompt.Meta),
	}
	for _, a := range prompt.Arguments {
		declared.Arguments = append(declared.Arguments, &pb.PromptArgument{Name: a.Name, Title: a.Title, Description: a.Description, Required: a.Required})
	}
	b.declare(raw.Prompt{Declared: declared, Complete: prompt.Complete.raw(), Get: func(ctx context.Context, request *pb.GetPromptRequest) (*pb.PromptResult, error) {
		messages, err := get(ctx, request.GetArguments())
		if err != nil {
			return nil, err
		}
		result := &pb.PromptResult{Description: prompt.Description}
		for _, message := range messages {
			result.Messages = append(result.Messages, &pb.PromptMessage{Role: message.Role.encode(), Content: message.Content.encode()})
		}
		return result, nil
	}})
}

// Completer suggests values, the best first. The client gets the first 100, and
// learns how many there are.
type Completer func(context.Context, Completion) ([]string, error)

// Completion asks for the values of a prompt's argument or a template's variable.
type Completion struct {
	Argument string
	// Value is what the user has typed so far.
	Value string
	// Resolved holds the arguments that already have values.
	Resolved map[string]string
}

const maxSuggestions = 100

func (complete Completer) raw() raw.CompleteFunc {
	if complete == nil {
		return nil
	}
	return func(ctx context.Context, request *pb.CompleteRequest) (*pb.CompleteResponse, error) {
		values, err := complete(ctx, Completion{Argument: request.GetArgument(), Value: request.GetValue(), Resolved: request.GetResolved()})
		if err != nil {
			return nil, err
		}
		response := &pb.CompleteResponse{Total: uint32(min(len(values), math.MaxInt32)), HasMore: len(values) > maxSuggestions}
		for _, value := range values[:min(len(values), maxSuggestions)] {
			response.Values = append(response.Values, raw.ValidText(value))
		}
		return response, nil
	}
}
