package source

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// ApplyTenancy gives the offers of [Choices.Apply] a tenancy's prefix and scopes, in place.
func ApplyTenancy(t hosting.Tenancy, offers []raw.Offer) {
	if t.Prefix == "" && len(t.Scopes) == 0 {
		return
	}
	for i, offer := range offers {
		switch o := offer.(type) {
		case raw.Tool:
			// Choices.Apply has made its declaration a copy.
			tool := o.Declared
			if t.Prefix != "" {
				// The service's apps know nothing of the prefix.
				tool.AppName = cmp.Or(tool.GetAppName(), tool.GetName())
			}
			tool.Name, tool.Scopes = t.Prefix+tool.GetName(), append(tool.Scopes, t.Scopes...)
			for n, alias := range tool.GetAliases() {
				tool.Aliases[n] = t.Prefix + alias
			}
		case raw.Prompt:
			o.Declared = proto.CloneOf(o.Declared)
			o.Declared.Name, o.Declared.Scopes = t.Prefix+o.Declared.GetName(), append(o.Declared.Scopes, t.Scopes...)
			offers[i] = o
		case raw.Resource:
			o.Declared = proto.CloneOf(o.Declared)
			o.Declared.Scopes = append(o.Declared.Scopes, t.Scopes...)
			offers[i] = o
		case raw.Template:
			o.Declared = proto.CloneOf(o.Declared)
			o.Declared.Scopes = append(o.Declared.Scopes, t.Scopes...)
			offers[i] = o
		case raw.Prefix:
			o.Declared = proto.CloneOf(o.Declared)
			o.Declared.Scopes = append(o.Declared.Scopes, t.Scopes...)
			offers[i] = o
		}
	}
}
