package wire

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/mcpapps"
)

const (
	// maxAppSettings bounds what is kept of a client's settings for MCP Apps, as they go into a legacy session's id.
	maxAppSettings = 256
	appMIMEType    = `"` + mcpapps.MIMEType + `"`
)

// extensions are those of a client's extensions that the frontend knows.
type extensions struct {
	Apps jsontext.Value `json:"io.modelcontextprotocol/ui,omitzero"`
	// Tasks is "{}" if the client has declared that extension, which has no settings.
	Tasks jsontext.Value `json:"io.modelcontextprotocol/tasks,omitzero"`
}

// UnmarshalJSON never fails, so that a malformed extension takes no other capability with it.
func (e *extensions) UnmarshalJSON(declared []byte) error {
	type plain extensions
	err := json.Unmarshal(declared, (*plain)(e), jsontext.AllowDuplicateNames(true))
	if err != nil || e.Tasks.Kind() != '{' {
		e.Tasks = nil
	} else {
		e.Tasks = jsontext.Value("{}")
	}
	switch {
	case err != nil || e.Apps.Kind() != '{':
		e.Apps = nil
	case len(e.Apps) <= maxAppSettings && e.Apps.IsValid():
	case bytes.Contains(e.Apps, []byte(appMIMEType)):
		e.Apps = jsontext.Value(`{"mimeTypes":[` + appMIMEType + `]}`)
	default:
		e.Apps = jsontext.Value("{}")
	}
	return nil
}

// HasApps reports whether the client declared the MCP Apps extension.
func (c Capabilities) HasApps() bool { return c.Extensions != nil && len(c.Extensions.Apps) > 0 }
