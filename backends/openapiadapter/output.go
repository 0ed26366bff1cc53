package openapiadapter

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/apischema"
	"github.com/mcpfront/mcpfront/internal/httptool"
	"github.com/mcpfront/mcpfront/internal/schema"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// unexpected is the field of a structured result that holds what breaks the output schema.
const unexpected = "_unexpected"

// output returns the Accept header of an operation and, if each of its
// successes is a JSON object with known fields, their schema.
func (m *mapper) output(method string, responses *openapi3.Responses) (accept string, object *apischema.Schema) {
	var accepted []string
	var objects []*apischema.Schema
	byStatus := responses.Map()
	for _, status := range slices.Sorted(maps.Keys(byStatus)) {
		content := byStatus[status].Value.Content
		declared := bestType(content)
		if declared == "" {
			continue
		}
		mediaType, value := declared, m.read(content[declared].Schema)
		if !value.IsFile() {
			mediaType = concrete(declared)
		}
		if !slices.Contains(accepted, mediaType) && mediaType != "*/*" {
			accepted = append(accepted, mediaType)
		}
		if httptool.FormatOf(mediaType) == httptool.JSONBody && value.Is("object") {
			objects = append(objects, value)
		}
	}
	if len(objects) > 0 && len(objects) == len(byStatus) && method != http.MethodHead {
		object = apischema.AnyOf(objects)
	}
	if accepted == nil {
		return httptool.AcceptJSON, nil
	}
	return strings.Join(accepted, ", ") + ", */*;q=0.5", object
}

// conform makes a success fit its output schema, which a client holds it to,
// and loses nothing: the text stays the body as the API sent it.
func conform(ctx context.Context, result *mcpfrontv1.ToolResult, output *schema.Schema) {
	object := jsontext.Value(result.GetStructuredContent())
	if result.GetIsError() || object != nil && output.Validate(ctx, object) == nil {
		return
	}
	var fitting, others []httptool.Member
	if object != nil {
		result.Content = httptool.Text(string(object))
		members, _ := httptool.Members(object)
		for _, member := range members {
			if member.Name != unexpected && output.Validate(ctx, httptool.Object([]httptool.Member{member})) == nil {
				fitting = append(fitting, member)
			} else {
				others = append(others, member)
			}
		}
	} else if text := result.GetContent()[0].GetText(); text != "" {
		body := jsontext.Value(text)
		if !body.IsValid() {
			body, _ = jsontext.AppendQuote(nil, text)
		}
		others = []httptool.Member{{Name: "body", Value: body}}
	}
	if others != nil {
		fitting = append(fitting, httptool.Member{Name: unexpected, Value: httptool.Object(others)})
	}
	result.StructuredContent = httptool.Object(fitting)
}
