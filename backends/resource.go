package backends

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// ErrNotFound is what a [Reader] returns for a resource that does not exist.
var ErrNotFound error = &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_NOT_FOUND, Err: errors.New("not found")}

// Resource declares one resource. Only URI is required.
type Resource struct {
	URI string
	// Name defaults to URI.
	Name        string
	Title       string
	Description string
	MIMEType    string
	// Size is that of the raw contents in bytes. Zero: unknown.
	Size int64
	// Scopes are all needed to see, read or listen to it.
	Scopes      []string
	Cache       Cache
	Icons       []Icon
	Annotations Annotations
	// Meta is MCP's _meta, a JSON object. Contents that have none get it too.
	Meta json.RawMessage
}

// Template declares a family of resources. Only URITemplate is required.
type Template struct {
	// URITemplate follows RFC 6570, such as "stock://{code}".
	URITemplate string
	// Name defaults to URITemplate.
	Name        string
	Title       string
	Description string
	MIMEType    string
	// Complete, if set, suggests values for the template's variables.
	Complete Completer
	// Scopes are all needed to see, read or listen to its resources.
	Scopes      []string
	Cache       Cache
	Icons       []Icon
	Annotations Annotations
	// Meta is MCP's _meta, a JSON object. Contents that have none get it too.
	Meta json.RawMessage
}

// Prefix claims the URIs that start with it, without declaring each.
type Prefix struct {
	// URI has at least a scheme and its colon, such as "blog://".
	URI string
	// Scopes are all needed to list, read or listen to those URIs.
	Scopes []string
	Cache  Cache
	// List, if set, returns one page of the resources that the caller in ctx may see. next is
	// the Cursor of the page that follows, in at most 4 KiB, and is empty after the last.
	// It has five seconds, and cannot ask the client anything. A list hides nothing
	// from a read, so the reader must check the caller too.
	List func(ctx context.Context, page Page) (resources []Resource, next string, err error)
}

// Page asks for a part of a prefix's resources.
type Page struct {
	// Cursor is empty for the first page. Otherwise some instance of the backend has
	// returned it for this prefix and this caller, who can neither read nor alter it.
	Cursor string
	// Limit is the most resources to return.
	Limit int
}

// Cache says how clients may keep what they read.
type Cache struct {
	// TTL is for how long. Default: the frontend's cache_ttl.
	TTL time.Duration
	// Shared says that every caller reads the same, so shared caches may keep it.
	Shared bool
}

// Reader reads a resource, or returns [ErrNotFound].
type Reader func(context.Context, Read) ([]Contents, error)

// Read is a request for a resource.
type Read struct {
	URI string
	// Variables are the decoded values of a template's variables. They come from
	// the client, and may hold "/" or "..". A list is joined with commas.
	Variables map[string]string
}

// Contents is what a resource holds: Blob if that is not nil, otherwise Text.
type Contents struct {
	// URI, MIMEType and Meta default to those of the resource that is read.
	URI      string
	MIMEType string
	Text     string
	Blob     []byte
	// Meta is MCP's _meta, a JSON object.
	Meta json.RawMessage
}

// JSON returns a value as a [Reader]'s answer.
func JSON(value any) ([]Contents, error) {
	text, err := infer.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode the resource: %w", err)
	}
	return []Contents{{MIMEType: "application/json", Text: string(text)}}, nil
}

// AddResource declares a resource.
func (b *Backend) AddResource(resource Resource, read Reader) {
	b.must(raw.KindResource, resource.URI, needs(read != nil))
	b.declare(raw.Resource{Declared: resource.declare(), Read: read.raw(nil, resource.MIMEType, resource.Meta, resource.Cache)})
}

// AddTemplate declares a family of resources. A URI that is a resource's own is
// read by that, and of two templates by the one with the longer literal start.
//
// A URI that nothing else has, a prefix included, is matched leniently: its
// values need no escaping, and its parameters may come in any order.
func (b *Backend) AddTemplate(template Template, read Reader) {
	b.must(raw.KindTemplate, template.URITemplate, needs(read != nil))
	pattern, _ := uritemplate.Parse(template.URITemplate) // declare reports the error.
	b.declare(raw.Template{
		Declared: &pb.ResourceTemplate{
			UriTemplate: template.URITemplate, Name: cmp.Or(template.Name, template.URITemplate),
			Title: template.Title, Description: template.Description, MimeType: template.MIMEType,
			Scopes: slices.Clone(template.Scopes), Icons: icons(template.Icons), Annotations: template.Annotations.encode(), Meta: slices.Clone(template.Meta),
		},
		Read:     read.raw(pattern, template.MIMEType, template.Meta, template.Cache),
		Complete: template.Complete.raw(),
	})
}

// AddPrefix lets the backend list and notify for URIs that it does not declare. read gets
// those that match no resource or template; if it is nil they do not exist.
func (b *Backend) AddPrefix(prefix Prefix, read Reader) {
	b.declare(raw.Prefix{
		Declared: &pb.UriPrefix{Prefix: prefix.URI, Scopes: slices.Clone(prefix.Scopes), Listed: prefix.List != nil},
		Read:     read.raw(nil, "", nil, prefix.Cache),
		List:     prefix.lister(),
	})
}

func (p Prefix) lister() raw.ListFunc {
	if p.List == nil {
		return nil
	}
	return func(ctx context.Context, request *pb.ListResourcesRequest) (*pb.ResourcePage, error) {
		resources, next, err := p.List(ctx, Page{Cursor: string(request.GetCursor()), Limit: int(request.GetLimit())})
		page := &pb.ResourcePage{NextCursor: []byte(next)}
		for _, resource := range resources {
			page.Resources = append(page.Resources, resource.declare())
		}
		return page, err
	}
}

func (r Resource) declare() *pb.Resource {
	declared := &pb.Resource{
		Uri: r.URI, Name: raw.ValidText(cmp.Or(r.Name, r.URI)), Title: raw.ValidText(r.Title), Description: raw.ValidText(r.Description), MimeType: r.MIMEType,
		Scopes: slices.Clone(r.Scopes), Icons: icons(r.Icons), Annotations: r.Annotations.encode(), Meta: slices.Clone(r.Meta),
	}
	if r.Size > 0 {
		declared.Size = &r.Size
	}
	return declared
}

func (read Reader) raw(pattern *uritemplate.Template, mimeType string, meta json.RawMessage, cache Cache) raw.ReadFunc {
	if read == nil {
		return nil
	}
	meta = slices.Clone(meta)
	return func(ctx context.Context, request *pb.ReadResourceRequest) (*pb.ResourceResult, error) {
		found, err := read(ctx, Read{URI: request.GetUri(), Variables: variables(pattern, request.GetUri())})
		if err != nil {
			return nil, err
		}
		result := &pb.ResourceResult{Ttl: raw.Duration(cache.TTL), Shared: cache.Shared}
		for _, contents := range found {
			contents.URI, contents.MIMEType = cmp.Or(contents.URI, request.GetUri()), cmp.Or(contents.MIMEType, mimeType)
			if contents.Meta == nil && contents.URI == request.GetUri() {
				contents.Meta = meta
			}
			result.Contents = append(result.Contents, contents.encode())
		}
		return result, nil
	}
}

func variables(pattern *uritemplate.Template, uri string) map[string]string {
	if pattern == nil {
		return nil
	}
	return pattern.Variables(uri)
}

func (c Contents) encode() *pb.ResourceContents {
	encoded := &pb.ResourceContents{Uri: c.URI, MimeType: c.MIMEType, Meta: c.Meta}
	if c.Blob != nil {
		encoded.Body = &pb.ResourceContents_Blob{Blob: c.Blob}
	} else {
		encoded.Body = &pb.ResourceContents_Text{Text: raw.ValidText(c.Text)}
	}
	return encoded
}
