package backends

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/httptool"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Route is one route of a service's HTTP API, called in process.
//
// An argument named like a {name} of the pattern goes into the path, and a field
// with the tag in:"query" into the query. The others go into the query for GET,
// HEAD and DELETE, and into a JSON body otherwise.
type Route struct {
	// Handler is the whole API, with its middleware.
	Handler http.Handler
	Method  string
	// Pattern is a path such as "/api/posts/{id}". Each name fills at most one
	// segment: there are no wildcards.
	Pattern string
	// AllowSlashes lets a tool's call through whose path values make it fit another
	// of the backend's route tools, as "1/secrets" does "/api/posts/{id}/secrets".
	AllowSlashes bool
}

// AddRoute declares a tool that calls a route with the client's headers,
// cookies and address, so that the API's own checks apply.
//
// The input schema is tool.InputSchema, or else is inferred from In as by
// [AddTool]. It must require each name in the pattern. A GET or HEAD is
// read-only, unless the tool gives other hints.
//
// A 2xx with a JSON object is structured content, and any other 2xx is content.
// A 4xx is an error that the model reads. A 5xx is an error whose body goes to
// the log alone. Headers such as Link and Location follow in a text block.
func AddRoute[In any](b *Backend, tool Tool, route Route) {
	operation, warnings, err := route.operation(reflect.TypeFor[In]())
	b.must(raw.KindTool, tool.Name, err)
	offer, err := tool.prepare(reflect.TypeFor[In](), reflect.TypeFor[Result]())
	b.must(raw.KindTool, tool.Name, err)
	declared := offer.Declared
	declared.Route, declared.Warnings = true, append(declared.Warnings, warnings...)
	if declared.Annotations == nil && (operation.Method == http.MethodGet || operation.Method == http.MethodHead) {
		declared.Annotations = &pb.ToolAnnotations{ReadOnly: new(true)}
	}
	b.must(raw.KindTool, tool.Name, requirePathNames(declared.GetInputSchema(), operation.Params))

	output, defaults := newOutputCheck(tool), routeDefaults(operation, declared.GetEnforcedInputSchema())
	offer.Route = new(httptool.NewRoute(tool.Name, operation.Method, &url.URL{}, operation.Path))
	offer.Call = func(ctx context.Context, call *pb.CallToolRequest) (*pb.ToolResult, error) {
		var request *http.Request
		arguments, err := argumentsOf(call, defaults...)
		if err == nil {
			request, err = routeRequest(ctx, operation, clientRequest(ctx), arguments)
		}
		if err == nil && !route.AllowSlashes {
			err = checkPath(ctx, tool.Name, operation, request.URL)
		}
		if err != nil {
			return nil, ToolError(contract.InvalidArguments+"%w", err)
		}
		response, err := serveRoute(route.Handler, request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		reader := httptool.Reader{MaxMessageBytes: raw.MaxMessageBytes(ctx), Log: raw.Logger(ctx), LogName: "the service's log"}
		result, err := reader.Result(ctx, response, raw.Hold(ctx))
		output.observe(ctx, result)
		return result, err
	}
	b.declare(offer)
}

// routeDefaults returns the defaults that a route is sent. In a body null is a value, and what a PATCH leaves out is to stay as it is.
func routeDefaults(operation *httptool.Operation, inferred []byte) []*infer.Defaults {
	all := infer.DefaultsOf(inferred, true)
	if operation.Rest != httptool.InBody {
		return []*infer.Defaults{all}
	}
	var outsideBody []string
	for _, param := range operation.Params {
		outsideBody = append(outsideBody, param.Argument)
	}
	if operation.Method == http.MethodPatch {
		return []*infer.Defaults{all.Of(outsideBody)}
	}
	return []*infer.Defaults{all.Of(outsideBody), infer.DefaultsOf(inferred, false)}
}

// checkPath refuses a path that the arguments have made that of another route tool, which may need other scopes.
func checkPath(ctx context.Context, tool string, operation *httptool.Operation, target *url.URL) error {
	guard, err := operation.Guard(tool, &url.URL{}, raw.Routes(ctx))
	if err != nil {
		return err
	}
	return guard.Check(target)
}

// Call calls the route without a tool, and returns its whole response.
// arguments is nil, or encodes as a JSON object.
//
// The request has the headers, cookies, host and source address of from. In a
// tool's handler from may be nil, which stands for the client. Pass on the
// handler's context: it counts the routes that call routes, and the ninth gets
// an error.
func (r Route) Call(ctx context.Context, from *http.Request, arguments any) (*http.Response, error) {
	response, err := r.call(ctx, from, arguments)
	if err != nil {
		return nil, fmt.Errorf("call %s %s: %w", r.Method, r.Pattern, err)
	}
	return response, nil
}

func (r Route) call(ctx context.Context, from *http.Request, arguments any) (*http.Response, error) {
	operation, _, err := r.operation(reflect.TypeOf(arguments))
	if err != nil {
		return nil, err
	}
	var encoded []byte
	if arguments != nil {
		if encoded, err = infer.Marshal(arguments); err != nil {
			return nil, err
		}
	}
	if from == nil {
		from = clientRequest(ctx)
	}
	request, err := routeRequest(ctx, operation, from, encoded)
	if err != nil {
		return nil, err
	}
	response, err := serveRoute(r.Handler, request)
	if limit := raw.MaxMessageBytes(ctx); err == nil && response.ContentLength > int64(limit) {
		return nil, fmt.Errorf("the body is over the limit of %d bytes (max_message_bytes)", limit)
	}
	return response, err
}

// operation maps arguments of a type, which may be nil, to the route. It warns of each tag "in" that it does not follow.
func (r Route) operation(arguments reflect.Type) (_ *httptool.Operation, warnings []string, _ error) {
	if err := needs(r.Handler != nil); err != nil {
		return nil, nil, err
	}
	if !httpguts.ValidHeaderFieldName(r.Method) {
		return nil, nil, fmt.Errorf("%q is not an HTTP method", r.Method)
	}
	// For net/http's mux, {$} is the end of the path and not a name.
	operation := &httptool.Operation{Method: strings.ToUpper(r.Method), Path: strings.TrimSuffix(r.Pattern, "{$}"), Accept: httptool.AcceptJSON}
	names, err := patternNames(operation.Path)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		operation.Params = append(operation.Params, httptool.Param{Argument: name, Name: name, In: httptool.InPath})
	}
	switch operation.Method {
	case http.MethodGet, http.MethodHead, http.MethodDelete:
		operation.Rest = httptool.InQuery
	default:
		operation.Rest, operation.Body = httptool.InBody, httptool.Body{MediaType: "application/json", Always: true}
	}
	places := infer.Tagged(arguments, "in")
	for _, name := range slices.Sorted(maps.Keys(places)) {
		wanted, usual := httptool.Location(places[name]), operation.Rest
		if slices.Contains(names, name) {
			usual = httptool.InPath
		}
		if wanted == httptool.InQuery && usual == httptool.InBody {
			operation.Params = append(operation.Params, httptool.Param{Argument: name, Name: name, In: wanted, Style: httptool.Repeated})
		} else if wanted != usual {
			warnings = append(warnings, fmt.Sprintf(`the argument %s goes into the %s, and its tag in:%q is ignored; only in:"query" moves one out of the body`, name, usual, wanted))
		}
	}
	return operation, warnings, nil
}

func patternNames(pattern string) ([]string, error) {
	switch {
	case strings.Contains(pattern, "...}"), strings.Contains(pattern, "*"):
		return nil, fmt.Errorf("the pattern %q has a wildcard, which would let an argument choose the route", pattern)
	case strings.Contains(pattern, "/:"):
		return nil, fmt.Errorf("the pattern %q has a :name; write it as {name}", pattern)
	case strings.ContainsAny(pattern, "?#"):
		return nil, fmt.Errorf("the pattern %q must be a path alone; the query comes from the arguments, such as a field with the tag in:\"query\"", pattern)
	}
	return httptool.PathNames(pattern)
}

func requirePathNames(inputSchema []byte, path []httptool.Param) error {
	var root struct {
		Required []string `json:"required"`
	}
	if err := json.Unmarshal(inputSchema, &root); err != nil {
		return errors.New(`its input schema is not a JSON object whose "required" lists names`)
	}
	for _, param := range path {
		if param.In == httptool.InPath && !slices.Contains(root.Required, param.Name) {
			return fmt.Errorf("the pattern has {%s}, so the input schema must require %q", param.Name, param.Name)
		}
	}
	return nil
}

// clientRequest is what is known of the request with which the client made the call in ctx.
func clientRequest(ctx context.Context) *http.Request {
	// Over stdio there is no address. This one parses, and no rule trusts it as it might loopback.
	address := CallerOf(ctx).Address
	if address == "" {
		address = net.IPv4zero.String()
	}
	header := Headers(ctx)
	// An API behind a proxy believes these, but here the client may have written them.
	header.Del("Forwarded")
	for _, name := range []string{"X-Forwarded-For", "X-Real-Ip", "True-Client-Ip"} {
		if header[name] != nil {
			header.Set(name, address)
		}
	}
	return &http.Request{Header: header, RemoteAddr: net.JoinHostPort(address, "0")}
}
