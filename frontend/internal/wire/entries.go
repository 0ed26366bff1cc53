package wire

import (
	"bytes"
	"slices"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The functions of this file encode the entries of lists, whose JSON fields
// must be valid.

// ToolEntry encodes a tool.
func ToolEntry(t *pb.Tool) []byte {
	return entry(t.GetMeta(), func(e *Encoder) {
		described(e, t)
		e.key("inputSchema").raw(t.GetInputSchema())
		e.optionalRaw("outputSchema", t.GetOutputSchema())
		if a := t.GetAnnotations(); a != nil {
			e.key("annotations").literal("{")
			e.optionalText("title", a.GetTitle())
			e.optionalBool("readOnlyHint", a.ReadOnly)
			e.optionalBool("destructiveHint", a.Destructive)
			e.optionalBool("idempotentHint", a.Idempotent)
			e.optionalBool("openWorldHint", a.OpenWorld)
			e.literal("}")
		}
	})
}

// Prefixed returns an encoded tool or prompt with a prefix before its name, which is
// its first member. The prefix must need no escaping.
func Prefixed(entry []byte, prefix string) []byte {
	const start = len(`{"name":"`)
	return slices.Concat(entry[:start], []byte(prefix), entry[start:])
}

// WithSchemas returns an encoded tool with other schemas. An empty output schema is left out.
func WithSchemas(tool, inputSchema, outputSchema []byte) []byte {
	return entry(nil, func(e *Encoder) {
		for name, value := range members(tool) {
			switch string(name) {
			case `"inputSchema"`:
				value = inputSchema
			case `"outputSchema"`:
				value = outputSchema
			}
			e.optionalRaw(string(name[1:len(name)-1]), value)
		}
	})
}

// PromptEntry encodes a prompt.
func PromptEntry(p *pb.Prompt) []byte {
	return entry(p.GetMeta(), func(e *Encoder) {
		described(e, p)
		objects(e.key("arguments"), p.GetArguments(), func(e *Encoder, a *pb.PromptArgument) {
			e.key("name").text(a.GetName())
			e.optionalText("title", a.GetTitle())
			e.optionalText("description", a.GetDescription())
			e.optionalBool("required", &a.Required)
		})
	})
}

// ResourceEntry encodes a resource.
func ResourceEntry(r *pb.Resource) []byte {
	return entry(r.GetMeta(), func(e *Encoder) {
		resource(e, r)
		annotations(e, r.GetAnnotations())
	})
}

// TemplateEntry encodes a resource template.
func TemplateEntry(t *pb.ResourceTemplate) []byte {
	return entry(t.GetMeta(), func(e *Encoder) {
		e.key("uriTemplate").text(t.GetUriTemplate())
		described(e, t)
		e.optionalText("mimeType", t.GetMimeType())
		annotations(e, t.GetAnnotations())
	})
}

func entry(meta []byte, members func(*Encoder)) []byte {
	var e Encoder
	e.literal("{")
	members(&e)
	e.optionalRaw("_meta", meta)
	e.literal("}")
	return bytes.Clone(e.buf)
}
