// Package translate reads a server's JSON into the contract's messages. Schemas, structured
// content and _meta stay the bytes that they were, and a block that it does not know costs no result.
package translate

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Meta is a `_meta` object.
type Meta map[string]jsontext.Value

// Foreign returns the keys that are not the protocol's own. Those concern one hop only.
func (m Meta) Foreign() Meta {
	foreign := Meta{}
	for key, value := range m {
		if key != "progressToken" && !strings.HasPrefix(key, "io.modelcontextprotocol/") {
			foreign[key] = value
		}
	}
	return foreign
}

func (m Meta) encode() []byte {
	foreign := m.Foreign()
	if len(foreign) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(foreign, json.Deterministic(true)) // It was decoded from JSON.
	return encoded
}

// present reads null as absent.
func present(value jsontext.Value) []byte {
	if value.Kind() == 'n' {
		return nil
	}
	return value
}

func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// described is what all entries of a list have.
type described struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Icons       []icon `json:"icons"`
	Meta        Meta   `json:"_meta"`
}

type icon struct {
	Src      string   `json:"src"`
	MimeType string   `json:"mimeType"`
	Sizes    []string `json:"sizes"`
	Theme    string   `json:"theme"`
}

func (i icon) proto() *pb.Icon {
	return &pb.Icon{Src: i.Src, MimeType: i.MimeType, Sizes: i.Sizes, Theme: i.Theme}
}

// Tool is an entry of tools/list.
type Tool struct {
	described
	InputSchema  jsontext.Value `json:"inputSchema"`
	OutputSchema jsontext.Value `json:"outputSchema"`
	Annotations  *struct {
		Title       string `json:"title"`
		ReadOnly    *bool  `json:"readOnlyHint"`
		Destructive *bool  `json:"destructiveHint"`
		Idempotent  *bool  `json:"idempotentHint"`
		OpenWorld   *bool  `json:"openWorldHint"`
	} `json:"annotations"`
	Execution struct {
		TaskSupport string `json:"taskSupport"`
	} `json:"execution"`
}

// Proto returns the contract's form.
func (t Tool) Proto() *pb.Tool {
	tool := &pb.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description, Icons: each(t.Icons, icon.proto), Meta: t.Meta.encode(),
		InputSchema: present(t.InputSchema), OutputSchema: present(t.OutputSchema),
	}
	if a := t.Annotations; a != nil {
		tool.Annotations = &pb.ToolAnnotations{Title: a.Title, ReadOnly: a.ReadOnly, Destructive: a.Destructive, Idempotent: a.Idempotent, OpenWorld: a.OpenWorld}
	}
	return tool
}

// Prompt is an entry of prompts/list.
type Prompt struct {
	described
	Arguments []argument `json:"arguments"`
}

type argument struct {
	described
	Required bool `json:"required"`
}

// Proto returns the contract's form.
func (p Prompt) Proto() *pb.Prompt {
	return &pb.Prompt{
		Name: p.Name, Title: p.Title, Description: p.Description, Icons: each(p.Icons, icon.proto), Meta: p.Meta.encode(),
		Arguments: each(p.Arguments, func(a argument) *pb.PromptArgument {
			return &pb.PromptArgument{Name: a.Name, Title: a.Title, Description: a.Description, Required: a.Required}
		}),
	}
}

// Resource is an entry of resources/list, or a link.
type Resource struct {
	described
	URI         string       `json:"uri"`
	MimeType    string       `json:"mimeType"`
	Size        *int64       `json:"size"`
	Annotations *annotations `json:"annotations"`
}

// Proto returns the contract's form.
func (r Resource) Proto() *pb.Resource {
	return &pb.Resource{
		Name: r.Name, Title: r.Title, Description: r.Description, Icons: each(r.Icons, icon.proto), Meta: r.Meta.encode(),
		Uri: r.URI, MimeType: r.MimeType, Size: r.Size, Annotations: r.Annotations.proto(),
	}
}

// Template is an entry of resources/templates/list.
type Template struct {
	Resource
	URITemplate string `json:"uriTemplate"`
}

// Proto returns the contract's form.
func (t Template) Proto() *pb.ResourceTemplate {
	return &pb.ResourceTemplate{
		Name: t.Name, Title: t.Title, Description: t.Description, Icons: each(t.Icons, icon.proto), Meta: t.Meta.encode(),
		UriTemplate: t.URITemplate, MimeType: t.MimeType, Annotations: t.Annotations.proto(),
	}
}

type annotations struct {
	Audience     []string `json:"audience"`
	Priority     *float64 `json:"priority"`
	LastModified string   `json:"lastModified"`
}

func (a *annotations) proto() *pb.Annotations {
	if a == nil {
		return nil
	}
	return &pb.Annotations{Audience: each(a.Audience, role), Priority: a.Priority, LastModified: a.LastModified}
}

func role(name string) pb.Role {
	if name == "assistant" {
		return pb.Role_ROLE_ASSISTANT
	}
	return pb.Role_ROLE_USER
}
