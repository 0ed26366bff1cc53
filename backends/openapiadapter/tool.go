package openapiadapter

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/apischema"
	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/document"
	"github.com/mcpfront/mcpfront/internal/httptool"
	"github.com/mcpfront/mcpfront/internal/schema"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// maxDescription is the longest that every model provider takes.
	maxDescription = 1000
	maxTitle       = 100
)

// mapper makes the tools of one document.
type mapper struct {
	*loader
	document *document.Document
	schemas  *apischema.Reader
	// hiddenHeaders are not offered as arguments.
	hiddenHeaders map[string]bool
	// fixedType is the Content-Type among the operator's headers, or empty.
	fixedType string
	// keyParams are the query parameters that hold an API key.
	keyParams []string
	// share bounds each schema. It is lowered if the tools would not fit one manifest.
	share int
	// firstServer is that of the first operation that has one.
	firstServer *url.URL
}

func newMapper(l *loader, d *document.Document) *mapper {
	m := &mapper{loader: l, document: d, schemas: apischema.NewReader(d), hiddenHeaders: map[string]bool{}, share: outline.InputBytes}
	for _, name := range slices.Concat(d.Keys("header"), l.client.access.Names()) {
		m.hiddenHeaders[http.CanonicalHeaderKey(name)] = true
	}
	m.keyParams, m.fixedType = d.Keys("query"), l.client.access.Fixed("Content-Type")
	return m
}

func (m *mapper) read(ref *openapi3.SchemaRef) *apischema.Schema {
	return m.schemas.Read(m.document.Schema(ref))
}

// tools fails only if no operation has a server to call.
func (m *mapper) tools() ([]source.Tool, error) {
	operations := m.document.Operations()
	if len(operations) == 0 {
		return nil, errors.New("it has no operations")
	}
	tools, err := m.mapAll(operations)
	size := 0
	for _, tool := range tools {
		size += proto.Size(tool.Spec)
	}
	if size > m.client.limit/4*3 {
		m.share = m.client.limit / 3 / len(operations)
		return m.mapAll(operations)
	}
	return tools, err
}

func (m *mapper) mapAll(operations []document.Operation) ([]source.Tool, error) {
	var tools []source.Tool
	var unserved []error
	routes := m.routes(operations)
	for _, operation := range operations {
		target := &endpoint{client: m.client, origin: origin(operation)}
		target.guard = sync.OnceValues(func() (*httptool.Guard, error) { return target.request.Guard(target.origin, target.server, routes) })
		tool := source.Tool{
			Origin:   target.origin,
			Tags:     operation.Tags,
			Conduct:  &target.conduct,
			Fallback: strings.ToLower(operation.Method) + " " + operation.Path,
			Spec:     &mcpfrontv1.Tool{Name: operation.OperationID, Annotations: annotations(operation.Method)},
		}
		var err error
		if target.server, err = m.server(operation.Server); err != nil {
			unserved = append(unserved, err)
		} else if err = operation.Err; err == nil {
			target.reader = m.reader(operation, target.server)
			err = m.describe(tool.Spec, target, operation)
		}
		m.firstServer = cmp.Or(m.firstServer, target.server)
		if tool.Call = target.call; err != nil {
			tool.Skip = target.origin + ": " + err.Error()
		}
		tools = append(tools, tool)
	}
	if len(unserved) == len(operations) {
		return nil, unserved[0]
	}
	return tools, nil
}

func origin(operation document.Operation) string {
	return strings.TrimSpace(operation.Method + " " + operation.Path)
}

// reader returns the reader of an operation's responses. It shows no header that holds a key, and no value of the fixed query.
func (m *mapper) reader(operation document.Operation, server *url.URL) httptool.Reader {
	return httptool.Reader{
		MaxMessageBytes: m.client.limit, LogName: "the adapter's log",
		Declared:      slices.DeleteFunc(slices.Clone(operation.Headers), func(name string) bool { return m.hiddenHeaders[http.CanonicalHeaderKey(name)] }),
		SecretHeaders: slices.Collect(maps.Keys(m.hiddenHeaders)),
		SecretParams:  slices.AppendSeq(slices.Clone(m.keyParams), maps.Keys(server.Query())),
	}
}

// describe fills in what is published for an operation, and how it is called.
func (m *mapper) describe(tool *mcpfrontv1.Tool, target *endpoint, operation document.Operation) error {
	if operation.Method == http.MethodTrace {
		return errors.New("TRACE would show the caller the headers that the adapter adds")
	}
	in, err := m.input(operation.Method, operation.Path, operation.Operation)
	if err != nil {
		return err
	}
	arguments := in.schema()
	if err := arguments.Check(); err != nil {
		return err
	}
	tool.InputSchema, tool.Warnings = arguments.InputOutline(min(outline.InputBytes, m.share)), in.warnings
	// One operation's full rules can reach most of a large document. So they stay
	// out of the manifest, and the adapter compiles them at the first call.
	tool.EnforcedInputSchema, target.rules = m.schemas.Unenforced(arguments), sync.OnceValues(arguments.Rules)
	if len(in.arguments) == 0 && in.others == nil {
		// A frontend could not tell its published schema from that of a tool which takes anything.
		tool.EnforcedInputSchema = []byte(`{"type":"object","additionalProperties":false}`)
	}
	target.request = in.request

	accept, result := m.output(operation.Method, operation.Responses)
	if target.request.Accept = cmp.Or(in.request.Accept, accept); result != nil {
		published := m.schemas.OutputOutline(result, min(outline.OutputBytes, m.share))
		tool.OutputSchema, target.output = published, sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(published) })
	}
	if summary := outline.Plain(operation.Summary); len(summary) <= maxTitle && !strings.Contains(summary, "\n") {
		tool.Title = summary
	}
	tool.Description = outline.Lines(outline.Cut(description(operation), maxDescription-len(in.patch)), in.patch)
	return nil
}

func description(operation document.Operation) string {
	summary, text := outline.Plain(operation.Summary), outline.Plain(operation.Description)
	if !strings.HasPrefix(text, summary) {
		text = strings.TrimSpace(summary + "\n\n" + text)
	}
	if text = cmp.Or(text, operation.Method+" "+operation.Path); operation.Deprecated {
		text = "Deprecated. " + text
	}
	return text
}

// annotations says what HTTP promises of a method. A POST may do anything, so clients assume the worst.
func annotations(method string) *mcpfrontv1.ToolAnnotations {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, "QUERY":
		return &mcpfrontv1.ToolAnnotations{ReadOnly: new(true), Idempotent: new(true)}
	case http.MethodPut, http.MethodDelete:
		return &mcpfrontv1.ToolAnnotations{ReadOnly: new(false), Idempotent: new(true), Destructive: new(true)}
	default:
		return &mcpfrontv1.ToolAnnotations{ReadOnly: new(false), Idempotent: new(false)}
	}
}
