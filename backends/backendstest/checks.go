package backendstest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file has the checks that a frontend makes.

type named interface {
	proto.Message
	GetName() string
	GetScopes() []string
}

func find[D named](c *Client, all []D, kind, name string) (declared D, err error) {
	place := slices.IndexFunc(all, func(other D) bool { return other.GetName() == name })
	if place < 0 {
		return declared, fmt.Errorf("there is no %s %q", kind, name)
	}
	return all[place], c.checkScopes(all[place].GetScopes())
}

func (c *Client) checkScopes(needed []string) error {
	for _, scope := range needed {
		if !slices.Contains(c.Caller.Scopes, scope) && (c.Caller.Subject != "" || c.Caller.Scopes != nil) {
			return fmt.Errorf("the caller lacks the scope %q", scope)
		}
	}
	return nil
}

// admit returns the arguments as a frontend passes them on.
func (c *Client) admit(tool *pb.Tool, arguments any) ([]byte, error) {
	c.t.Helper()
	encoded := c.encode(arguments)
	if !json.Valid(encoded) {
		c.t.Fatalf("backendstest: the arguments are not JSON: %s", encoded)
	}
	text := tool.GetEnforcedInputSchema()
	if len(text) == 0 {
		text = tool.GetInputSchema()
	}
	rules, err := schema.Compile(text)
	if err != nil {
		c.t.Fatalf("backendstest: the input schema of %s: %v", tool.GetName(), err)
	}
	return rules.Admit(context.Background(), encoded, maxArgumentDepth)
}

func (c *Client) encode(arguments any) []byte {
	c.t.Helper()
	switch text := arguments.(type) {
	case nil:
		return []byte("{}")
	case string:
		return []byte(text)
	}
	encoded, err := infer.Marshal(arguments)
	if err != nil {
		c.t.Fatalf("backendstest: encode the arguments: %v", err)
	}
	return encoded
}

func (c *Client) checkOutput(tool *pb.Tool, result *pb.ToolResult, reply *Reply) {
	c.t.Helper()
	if len(tool.GetOutputSchema()) == 0 || result.GetIsError() {
		return
	}
	rules, err := schema.Compile(tool.GetOutputSchema())
	if err == nil {
		reply.Structured, err = raw.Structured(context.Background(), result, rules.Validate)
	}
	if err != nil && !errors.Is(err, schema.ErrUnchecked) {
		c.t.Errorf("backendstest: the result of %s does not fit its output schema: %v", tool.GetName(), err)
	}
}

// mayRead checks the scopes of what reads a URI. An app also needs those of any one tool that names it.
func (c *Client) mayRead(uri string) (err error) {
	for _, tool := range c.instance.manifest().GetTools() {
		if strings.HasPrefix(uri, mcpapps.Scheme) && mcpapps.ParseTool(tool.GetMeta()).URI == uri {
			if err = c.checkScopes(tool.GetScopes()); err == nil {
				break
			}
		}
	}
	return cmp.Or(err, c.checkScopes(c.instance.backend.Reader(uri).Scopes))
}

// require says whether the client lacks a capability, or with more names one inside it.
func (c *Client) require(path ...string) error {
	if !raw.Declares([]byte(cmp.Or(c.Capabilities, everyCapability)), path...) {
		return fmt.Errorf("the client did not declare the capability %s", strings.Join(path, "."))
	}
	return nil
}

// mayAsk says why a frontend would not pass a question on. mode is that of an elicitation.
func (c *Client) mayAsk(method, mode string) error {
	capability, _, _ := strings.Cut(method, "/")
	switch {
	case method != "elicitation/create" && method != "sampling/createMessage" && method != "roots/list":
		return fmt.Errorf("the handler asks with the unknown method %q", method)
	case capability == "elicitation" && (mode == "url" || c.require(capability, "url") == nil):
		return c.require(capability, cmp.Or(mode, "form"))
	default:
		return c.require(capability)
	}
}

func (c *Client) checkMeta(meta jsontext.Value) {
	c.t.Helper()
	if len(meta) > 0 && (!meta.IsValid() || meta.Kind() != '{') {
		c.t.Errorf("backendstest: a Meta is not a JSON object: %s", meta)
	}
}
