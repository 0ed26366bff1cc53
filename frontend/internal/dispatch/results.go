package dispatch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The functions of this file check a backend's results, and give them MCP's form.

const maxCompletions = 100

func toolResult(ctx context.Context, result *pb.ToolResult, entry *catalog.Entry) (wire.Result, error) {
	output := &wire.ToolOutput{
		Content: result.GetContent(), Structured: result.GetStructuredContent(), IsError: result.GetIsError(), PlainOutput: entry.PlainOutput,
		Note: result.GetNote(),
	}
	switch {
	case len(output.Structured) == 0:
		if entry.Output != nil && !output.IsError {
			output.Structured = textThatFits(ctx, output.Content, entry)
		}
	case output.IsError:
		// Clients would hold it to the output schema, so an error keeps it as text only.
		text := strings.ToValidUTF8(string(output.Structured), "\uFFFD")
		if !wire.IsAbsent(output.Structured) && !slices.ContainsFunc(output.Content, func(block *pb.Content) bool { return block.GetText() == text }) {
			output.Content = append(output.Content, wire.Text(text))
		}
		output.Structured = nil
	case !wire.MendJSON(output.Structured):
		return wire.Result{}, errors.New("the structured content is not JSON")
	}
	for _, block := range output.Content {
		if err := wire.CheckContent(block); err != nil {
			return wire.Result{}, err
		}
	}
	meta, err := wire.ResultMeta(result.GetMeta())
	return wire.Result{Body: output, Meta: meta}, err
}

// textThatFits returns the first text block if it is JSON that fits the tool's
// output schema. Clients refuse such a tool's result if it has no structured content.
func textThatFits(ctx context.Context, content []*pb.Content, entry *catalog.Entry) []byte {
	if text := wire.Trim(firstText(content)); wire.MendJSON(text) && fits(ctx, entry, text) {
		return text
	}
	return nil
}

// firstText returns a copy of the first text that is not empty, or nil.
func firstText(content []*pb.Content) []byte {
	for _, block := range content {
		if text := block.GetText(); text != "" {
			return []byte(text)
		}
	}
	return nil
}

// fits reports whether a tool has an output schema, and structured content fits it.
func fits(ctx context.Context, entry *catalog.Entry, structured []byte) bool {
	if entry.Output == nil || len(structured) == 0 {
		return false
	}
	output, err := entry.Output()
	return err == nil && output.Validate(ctx, structured) == nil
}

func resourceResult(result *pb.ResourceResult, entry *catalog.Entry, uri string) (wire.Result, error) {
	for _, contents := range result.GetContents() {
		contents.Uri = cmp.Or(contents.GetUri(), uri)
		if err := wire.CheckMeta(contents.GetMeta()); err != nil {
			return wire.Result{}, err
		}
		contents.Meta = mcpapps.WithSettings(contents.GetMeta(), entry.AppSettings)
	}
	meta, err := wire.ResultMeta(result.GetMeta())
	return wire.Result{Body: wire.ResourceOutput(result.GetContents()), Meta: meta}, err
}

func (d *Dispatcher) cache(c *call.Call, t *Target, result *pb.ResourceResult) *wire.Cache {
	if c.Params.RequestState != "" || !wire.IsAbsent(c.Params.InputResponses) {
		// It depends on answers, which are no part of a cache's key.
		return &wire.Cache{}
	}
	cache := &wire.Cache{TTL: d.options.CacheTTL, Public: result.GetShared() && len(t.scopes) == 0 && t.voucher() == nil}
	if result.GetTtl() != nil {
		cache.TTL = result.GetTtl().AsDuration()
	}
	return cache
}

func promptResult(result *pb.PromptResult) (wire.Result, error) {
	for _, message := range result.GetMessages() {
		if err := wire.CheckContent(message.GetContent()); err != nil {
			return wire.Result{}, err
		}
	}
	meta, err := wire.ResultMeta(result.GetMeta())
	return wire.Result{Body: &wire.PromptOutput{Description: result.GetDescription(), Messages: result.GetMessages()}, Meta: meta}, err
}

// completion leaves out the values that lead to a resource which the caller may not use.
func completion(c *call.Call, t *Target, response *pb.CompleteResponse) wire.Result {
	values, total := response.GetValues(), response.GetTotal()
	if t.Entry.Kind == catalog.Template {
		variables := map[string]string{}
		maps.Copy(variables, c.Params.Context.Arguments)
		values = slices.DeleteFunc(values, func(value string) bool {
			variables[c.Params.Argument.Name] = value
			return t.view.Withholds(t.Entry.Expand(variables), c.Caller.May)
		})
		if len(values) < len(response.GetValues()) {
			total = 0
		}
	}
	type suggestions struct {
		Values  []string `json:"values"`
		Total   uint32   `json:"total,omitzero"`
		HasMore bool     `json:"hasMore"`
	}
	return wire.Result{Body: wire.Object(wire.Marshal(struct {
		Completion suggestions `json:"completion"`
	}{suggestions{values[:min(len(values), maxCompletions)], total, response.GetHasMore() || len(values) > maxCompletions}}))}
}
