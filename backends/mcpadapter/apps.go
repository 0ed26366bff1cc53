package mcpadapter

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/glob"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// addApps makes the server's MCP Apps work whatever the options do to its offer. An app is
// read as long as a tool that names it is published, and calls tools by the server's own names.
func (s *server) addApps(offer *source.Offer) {
	listed := map[string][]byte{}
	for _, other := range offer.Others {
		if resource, ok := other.Offer.(raw.Resource); ok {
			listed[other.Name] = resource.Declared.GetMeta()
		}
	}
	hasApps := false
	for i, tool := range offer.Tools {
		uri := mcpapps.ParseTool(tool.Spec.GetMeta()).URI
		if uri == "" {
			continue
		}
		hasApps, offer.Tools[i].ReadApp = true, s.appReader(mcpapps.Settings(listed[uri]))
		if glob.Any(s.options.Exclude, uri) {
			tool.Spec.Warnings = append(tool.Spec.Warnings, fmt.Sprintf("its app %q cannot be read, as exclude leaves it out", uri))
		}
	}
	if hasApps {
		for _, tool := range offer.Tools {
			tool.Spec.AppName = tool.Origin
		}
	}
}

// appReader reads an app that is not published as a resource. settings are those in the server's list, or empty.
func (s *server) appReader(settings jsontext.Value) raw.ReadFunc {
	return func(ctx context.Context, request *pb.ReadResourceRequest) (*pb.ResourceResult, error) {
		result, err := s.readResource(ctx, request)
		for _, contents := range result.GetContents() {
			contents.Meta = mcpapps.WithSettings(contents.GetMeta(), settings)
		}
		return result, err
	}
}
