package openapiadapter

import (
	"bytes"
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
	if result.GetIsError() {
		return
	}
	if object := result.GetStructuredContent(); object != nil {
		if sorted := setAside(ctx, object, output); sorted != nil {
			result.Content, result.StructuredContent = httptool.Text(string(object)), sorted
		}
		return
	}
	result.StructuredContent = []byte("{}")
	if text := result.GetContent()[0].GetText(); text != "" {
		body := jsontext.Value(text)
		if !httptool.MendJSON(body) {
			body, _ = jsontext.AppendQuote(body[:0], text)
		}
		result.StructuredContent = slices.Concat([]byte(`{"`+unexpected+`":{"body":`), body, []byte("}}"))
	}
}

// setAside returns an object with the members that break its schema moved under
// [unexpected], or nil if all fit. If it cannot be checked, they all move.
func setAside(ctx context.Context, object []byte, output *schema.Schema) []byte {
	const opening = `"` + unexpected + `":{`
	stays := func(member schema.Member) bool { return member.Fits && string(member.Name) != unexpected }
	// The first pass measures the members that stay, so that the second can fill one buffer from two places.
	middle, allFit := len("{"), true
	err := output.Sift(ctx, object, func(member schema.Member) {
		if allFit = allFit && member.Fits; stays(member) {
			middle += len(member.JSON) + len(",")
		}
	})
	if err == nil && allFit {
		return nil
	}
	sorted := append(make([]byte, middle, len(object)+len(opening)+len(",}}")), opening...)
	if sorted[0] = '{'; err == nil {
		front := sorted[:1]
		err = output.Sift(ctx, object, func(member schema.Member) {
			if stays(member) {
				front = append(append(front, member.JSON...), ',')
			} else {
				sorted = append(append(sorted, member.JSON...), ',')
			}
		})
	}
	if err != nil {
		return slices.Concat([]byte("{"+opening), object[1:], []byte("}"))
	}
	return append(bytes.TrimSuffix(sorted, []byte(",")), "}}"...)
}
