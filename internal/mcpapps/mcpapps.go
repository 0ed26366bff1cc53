// Package mcpapps reads and writes the members that the MCP Apps extension adds to the
// protocol. An app is an HTML resource that a tool names, and that a client shows
// with the tool's result.
package mcpapps

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Scheme starts the URI of every app.
const Scheme = "ui://"

// MIMEType is that of an app's page.
const MIMEType = "text/html;profile=mcp-app"

// Tool is what a tool's _meta says about apps. The zero value is an ordinary tool.
type Tool struct {
	// URI is that of the tool's app, or empty.
	URI string
	// HiddenFromModel and HiddenFromApps say who is missing from the tool's visibility.
	HiddenFromModel, HiddenFromApps bool
}

// ParseTool reads a tool's _meta. It ignores a member of the wrong type, and a URI of another scheme.
func ParseTool(meta []byte) (tool Tool) {
	var keys struct {
		UI      jsontext.Value `json:"ui"`
		FlatURI jsontext.Value `json:"ui/resourceUri"`
	}
	if len(meta) == 0 || json.Unmarshal(meta, &keys) != nil {
		return tool
	}
	var ui struct {
		URI        jsontext.Value `json:"resourceUri"`
		Visibility jsontext.Value `json:"visibility"`
	}
	_ = json.Unmarshal(keys.UI, &ui) // What is not an object says nothing.
	if len(ui.URI) == 0 {
		ui.URI = keys.FlatURI
	}
	var uri string
	if json.Unmarshal(ui.URI, &uri) == nil && strings.HasPrefix(uri, Scheme) {
		tool.URI = uri
	}
	var visibility []string
	if ui.Visibility.Kind() == '[' && json.Unmarshal(ui.Visibility, &visibility) == nil {
		tool.HiddenFromModel, tool.HiddenFromApps = !slices.Contains(visibility, "model"), !slices.Contains(visibility, "app")
	}
	return tool
}

// WithURI returns a tool's _meta with the URI of its app, also under the flat key that older clients read.
func WithURI(meta []byte, uri string) ([]byte, error) {
	var keys struct {
		UI struct {
			URI    string         `json:"resourceUri"`
			Others jsontext.Value `json:",embed"`
		} `json:"ui"`
		FlatURI string         `json:"ui/resourceUri"`
		Others  jsontext.Value `json:",embed"`
	}
	if len(meta) > 0 {
		if err := json.Unmarshal(meta, &keys); err != nil {
			return nil, err
		}
	}
	keys.UI.URI, keys.FlatURI = uri, uri
	return json.Marshal(keys)
}

// resourceMeta is the _meta of a resource, or of its contents.
type resourceMeta struct {
	UI     jsontext.Value `json:"ui,omitzero"`
	Others jsontext.Value `json:",embed"`
}

// Settings returns the "ui" member of a resource's _meta, which holds such
// settings as the app's content security policy. It is empty if there is none.
func Settings(meta []byte) jsontext.Value {
	var keys resourceMeta
	if len(meta) == 0 || json.Unmarshal(meta, &keys) != nil {
		return nil
	}
	return keys.UI
}

// WithSettings returns the _meta of an app's contents, with the given [Settings]
// if it has none of its own. A client looks for missing settings in the list of
// resources, where a view or an adapter's options may have left the app out.
func WithSettings(meta []byte, settings jsontext.Value) []byte {
	var keys resourceMeta
	if len(settings) == 0 || len(meta) > 0 && json.Unmarshal(meta, &keys) != nil || len(keys.UI) > 0 {
		return meta
	}
	keys.UI = settings
	filled, err := json.Marshal(keys)
	if err != nil {
		return meta
	}
	return filled
}
