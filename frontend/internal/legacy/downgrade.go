package legacy

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const codeResourceNotFound = -32002

// downgrade rewrites what a revision would not understand. It changes the result
// in place, which is safe because no other request shares it.
func downgrade(result wire.Result, version string) wire.Result {
	switch body := result.Body.(type) {
	case *wire.Page:
		for i, item := range body.Items {
			if item.PlainOutput {
				body.Items[i].JSON = wrapOutputSchema(item.JSON)
			}
		}
	case *wire.ToolOutput:
		for _, item := range body.Definitions {
			if item.PlainOutput {
				body.Structured = bytes.Replace(body.Structured, item.JSON, wrapOutputSchema(item.JSON), 1)
			}
		}
		if len(body.Structured) > 0 && (body.PlainOutput || jsontext.Value(body.Structured).Kind() != '{') {
			if body.NeedsTextCopy() {
				body.Content = append(body.Content, wire.Text(string(body.Structured)))
			}
			body.Structured = slices.Concat([]byte(`{"result":`), body.Structured, []byte("}"))
		}
		if body.NeedsTextCopy() && version < linksRevision {
			// The encoder adds a text copy of the structured output only if there is no text
			// block. The loop below may make one out of a link, so the copy is added first.
			body.Content = append(body.Content, wire.Text(string(body.Structured)))
		}
		for _, block := range body.Content {
			downgradeBlock(block, version)
		}
	case *wire.PromptOutput:
		for _, message := range body.Messages {
			downgradeBlock(message.GetContent(), version)
		}
	}
	return result
}

// downgradeBlock turns a block that the revision lacks into text. Revisions are
// dates, so they can be compared as strings.
func downgradeBlock(block *pb.Content, version string) {
	if link := block.GetLink(); link != nil && version < linksRevision {
		block.Kind = &pb.Content_Text{Text: fmt.Sprintf("Resource %q: %s", link.GetName(), link.GetUri())}
	} else if audio := block.GetAudio(); audio != nil && version == sseRevision {
		note := fmt.Sprintf("(%d bytes of %s, which this client cannot receive)", len(audio.GetData()), audio.GetMimeType())
		block.Kind = &pb.Content_Text{Text: note}
	}
}

// localReference finds the start of a JSON pointer into the same schema, in compact JSON.
var localReference = regexp.MustCompile(`("\$ref":"#)([/"])`)

// wrapOutputSchema puts a tool's output under "result", since it must be an object.
func wrapOutputSchema(entry []byte) []byte {
	type schema struct {
		Dialect string         `json:"$schema,omitzero"`
		ID      string         `json:"$id,omitzero"`
		Others  jsontext.Value `json:",embed"`
	}
	var tool struct {
		Output schema         `json:"outputSchema"`
		Others jsontext.Value `json:",embed"`
	}
	if json.Unmarshal(entry, &tool) != nil {
		return entry
	}
	inner := wire.Marshal(schema{ID: tool.Output.ID, Others: tool.Output.Others})
	if tool.Output.ID == "" {
		// A schema without $id resolves its references from the root, which is now the wrapper.
		inner = localReference.ReplaceAll(inner, []byte("${1}/properties/result${2}"))
	}
	tool.Output.ID = ""
	tool.Output.Others = slices.Concat([]byte(`{"type":"object","required":["result"],"properties":{"result":`), inner, []byte("}}"))
	wrapped, err := json.Marshal(tool)
	if err != nil {
		// The wrapper's two levels of nesting have made the schema too deep to encode.
		return entry
	}
	return wrapped
}

// downgradeError keeps only the HTTP statuses that these clients act on. They
// take a 404 for a lost session, and do not read the body of a 400.
func downgradeError(err *wire.Error, method string) *wire.Error {
	if err == nil {
		return nil
	}
	old := *err
	if old.Status == http.StatusBadRequest || old.Status == http.StatusNotFound {
		old.Status = 0
	}
	if old.Reason == wire.ReasonNotFound && (method == wire.ReadResource || method == wire.Subscribe) {
		old.Code = codeResourceNotFound
	}
	return &old
}
