package raw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/httptool"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Kind is a kind of offer.
type Kind string

// The kinds of offers.
const (
	KindTool     Kind = "tool"
	KindResource Kind = "resource"
	KindTemplate Kind = "template"
	KindPrefix   Kind = "prefix"
	KindPrompt   Kind = "prompt"
)

// Key identifies an offer by its name, URI, template or prefix.
type Key struct {
	Kind Kind
	Name string
}

func (k Key) String() string { return fmt.Sprintf("%s %q", k.Kind, k.Name) }

// Offer is a [Tool], [Resource], [Template], [Prefix] or [Prompt].
type Offer interface {
	key() Key
	check() error
	addTo(*version)
}

// ReadFunc reads a resource.
type ReadFunc func(context.Context, *pb.ReadResourceRequest) (*pb.ResourceResult, error)

// CompleteFunc suggests values for an argument.
type CompleteFunc func(context.Context, *pb.CompleteRequest) (*pb.CompleteResponse, error)

// ListFunc returns a page of a prefix's resources.
type ListFunc func(context.Context, *pb.ListResourcesRequest) (*pb.ResourcePage, error)

// Tool is a tool and its handler.
type Tool struct {
	Declared *pb.Tool
	Call     func(context.Context, *pb.CallToolRequest) (*pb.ToolResult, error)
	// ReadApp, if set, reads the ui:// resource that the tool's _meta names, unless a [Resource] has that URI.
	ReadApp ReadFunc
	// App, if set, is listed for as long as a tool has it, unless a [Resource] has its URI.
	App *App
	// LogsWarnings has an instance log the tool's warnings, because they are for the backend's author.
	LogsWarnings bool
	// Route is set for a tool that calls a route of an HTTP API in process.
	Route *httptool.Route
	// DefersTask says that a call becomes a task only when its handler calls [StartTask].
	DefersTask bool
}

// App is the page of a tool's app. Several tools may have the same.
type App struct {
	Declared *pb.Resource
	HTML     string
}

func (t Tool) key() Key { return Key{KindTool, t.Declared.GetName()} }

func (t Tool) addTo(v *version) {
	v.manifest.Tools = append(v.manifest.Tools, t.Declared)
	if t.Route != nil {
		v.routes = append(v.routes, *t.Route)
	}
	if t.LogsWarnings {
		for _, text := range t.Declared.GetWarnings() {
			v.warnings = append(v.warnings, warning{t.Declared.GetName(), text})
		}
	}
	if t.ReadApp == nil {
		return
	}
	uri := mcpapps.ParseTool(t.Declared.GetMeta()).URI
	if t.App != nil && v.readers.apps[uri] == nil && v.offers[Key{KindResource, uri}] == nil {
		v.manifest.Resources = append(v.manifest.Resources, t.App.Declared)
	}
	if uri != "" {
		v.readers.apps[uri] = t.ReadApp
	}
}

// checkApp refuses an app whose URI another tool has given to another page.
func (t Tool) checkApp(offers map[Key]Offer) error {
	if t.App == nil {
		return nil
	}
	for _, offer := range offers {
		other, _ := offer.(Tool)
		if a, b := t.App, other.App; b != nil && a.Declared.GetUri() == b.Declared.GetUri() && (a.HTML != b.HTML || !proto.Equal(a.Declared, b.Declared)) {
			return fmt.Errorf("the %s has another app with the URI %q", other.key(), a.Declared.GetUri())
		}
	}
	return Resource{Declared: t.App.Declared}.check()
}

func (t Tool) check() error {
	if t.Declared.GetTimeout().AsDuration() < 0 {
		return errors.New("its timeout is negative")
	}
	if _, known := pb.TaskSupport_name[int32(t.Declared.GetTask())]; !known || t.DefersTask && t.Declared.GetTask() == 0 {
		return errors.New("its Task must be MayBeTask or MustBeTask")
	}
	return cmp.Or(
		contract.CheckName(t.Declared.GetName(), contract.MaxName),
		checkSchema("input", t.Declared.GetInputSchema(), schema.CompileInput),
		checkSchema("enforced input", t.Declared.GetEnforcedInputSchema(), schema.Compile),
		checkSchema("output", t.Declared.GetOutputSchema(), schema.Compile),
		checkEntry(t.Declared, t.Declared.GetMeta()),
	)
}

// Resource is a resource and its reader.
type Resource struct {
	Declared *pb.Resource
	Read     ReadFunc
}

func (r Resource) key() Key         { return Key{KindResource, r.Declared.GetUri()} }
func (r Resource) addTo(v *version) { v.manifest.Resources = append(v.manifest.Resources, r.Declared) }

func (r Resource) check() error {
	return cmp.Or(contract.CheckURI(r.Declared.GetUri()), checkNamed(r.Declared.GetName()), checkEntry(r.Declared, r.Declared.GetMeta()))
}

// Template is a family of resources. Complete may be nil.
type Template struct {
	Declared *pb.ResourceTemplate
	Read     ReadFunc
	Complete CompleteFunc
}

func (t Template) key() Key { return Key{KindTemplate, t.Declared.GetUriTemplate()} }

func (t Template) addTo(v *version) {
	v.manifest.ResourceTemplates = append(v.manifest.ResourceTemplates, t.Declared)
	template, _ := uritemplate.Parse(t.Declared.GetUriTemplate()) // check has accepted it.
	v.readers.templates = append(v.readers.templates, templateReader{template, Reader{t.Read, t.Declared.GetScopes()}})
}

func (t Template) check() error {
	if _, err := uritemplate.Parse(t.Declared.GetUriTemplate()); err != nil {
		return fmt.Errorf("it is not an RFC 6570 template: %w", err)
	}
	return cmp.Or(contract.CheckURI(t.Declared.GetUriTemplate()), checkNamed(t.Declared.GetName()), checkEntry(t.Declared, t.Declared.GetMeta()))
}

// Prefix claims URIs without naming them. With a nil Read none of them exists. List may be nil.
type Prefix struct {
	Declared *pb.UriPrefix
	Read     ReadFunc
	List     ListFunc
}

func (p Prefix) key() Key { return Key{KindPrefix, p.Declared.GetPrefix()} }

func (p Prefix) addTo(v *version) {
	v.manifest.UriPrefixes = append(v.manifest.UriPrefixes, p.Declared)
	v.readers.prefixes = append(v.readers.prefixes, p)
}

func (p Prefix) check() error {
	return cmp.Or(contract.CheckURI(p.Declared.GetPrefix()), checkEntry(p.Declared, nil))
}

// list returns a page without the resources that no frontend would take, one of which could fail the whole message.
func (p Prefix) list(ctx context.Context, request *pb.ListResourcesRequest) (*pb.ResourcePage, error) {
	page, err := p.List(ctx, request)
	if err != nil {
		return nil, err
	} else if err := contract.CheckPage(request, page); err != nil {
		return nil, err
	}
	var first error
	all := len(page.Resources)
	page.Resources = slices.DeleteFunc(page.Resources, func(declared *pb.Resource) bool {
		err := Resource{Declared: declared}.check()
		if !strings.HasPrefix(declared.GetUri(), request.GetPrefix()) {
			err = errors.New("it does not start with the prefix")
		}
		if err != nil && first == nil {
			first = fmt.Errorf("%.200q: %w", declared.GetUri(), err)
		}
		return err != nil
	})
	if first != nil {
		Logger(ctx).WarnContext(ctx, "resources are left out of a list", "prefix", request.GetPrefix(), "count", all-len(page.Resources), "first", first)
	}
	return page, nil
}

// Prompt is a prompt and its handler. Complete may be nil.
type Prompt struct {
	Declared *pb.Prompt
	Get      func(context.Context, *pb.GetPromptRequest) (*pb.PromptResult, error)
	Complete CompleteFunc
}

func (p Prompt) key() Key         { return Key{KindPrompt, p.Declared.GetName()} }
func (p Prompt) addTo(v *version) { v.manifest.Prompts = append(v.manifest.Prompts, p.Declared) }

func (p Prompt) check() error {
	seen := map[string]bool{}
	for _, argument := range p.Declared.GetArguments() {
		if argument.GetName() == "" || seen[argument.GetName()] {
			return fmt.Errorf("each argument needs a name of its own, unlike %q", argument.GetName())
		}
		seen[argument.GetName()] = true
	}
	return cmp.Or(contract.CheckName(p.Declared.GetName(), contract.MaxName), checkEntry(p.Declared, p.Declared.GetMeta()))
}

func checkSchema(what string, text []byte, compile func([]byte) (*schema.Schema, error)) error {
	if len(text) == 0 {
		return nil
	}
	if _, err := compile(text); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func checkNamed(name string) error {
	if name == "" {
		return errors.New("it has no name")
	}
	return nil
}

type entry interface {
	proto.Message
	GetScopes() []string
}

func checkEntry(declared entry, meta jsontext.Value) error {
	if len(meta) > 0 && (!meta.IsValid() || meta.Kind() != '{') {
		return errors.New("its meta is not a JSON object")
	}
	for _, scope := range declared.GetScopes() {
		if scope == "" || strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
			return fmt.Errorf("%q is not an OAuth scope: use visible ASCII without spaces, quotes or backslashes", scope)
		}
	}
	_, err := proto.Marshal(declared) // Invalid UTF-8 in one entry would fail the whole manifest.
	return err
}
