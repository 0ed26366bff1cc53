package backends

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
)

// App is an HTML page of the MCP Apps extension. It is offered as a resource for as long as a tool has it, and several may.
type App struct {
	// URI starts with "ui://".
	URI  string
	HTML string
	// Meta is the page's _meta, a JSON object, such as {"ui":{"csp":{"connectDomains":["https://example.com"]}}}.
	Meta json.RawMessage
}

// tie makes the app that of a tool.
func (a App) tie(tool *raw.Tool) (err error) {
	switch {
	case a.URI == "" && a.HTML == "" && a.Meta == nil:
		return nil
	case !strings.HasPrefix(a.URI, mcpapps.Scheme):
		return fmt.Errorf("the URI of its App must start with %q", mcpapps.Scheme)
	case a.HTML == "":
		return errors.New("its App has no HTML")
	}
	page := Resource{URI: a.URI, MIMEType: mcpapps.MIMEType, Meta: a.Meta}
	read := Reader(func(context.Context, Read) ([]Contents, error) { return []Contents{{Text: a.HTML}}, nil })
	tool.App, tool.ReadApp = &raw.App{Declared: page.declare(), HTML: a.HTML}, read.raw(nil, page.MIMEType, page.Meta, Cache{})
	if tool.Declared.Meta, err = mcpapps.WithURI(tool.Declared.GetMeta(), a.URI); err != nil {
		return fmt.Errorf(`its meta must be a JSON object, and so must a "ui" in it: %w`, err)
	}
	return nil
}
