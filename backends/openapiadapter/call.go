package openapiadapter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/httptool"
	"github.com/mcpfront/mcpfront/internal/schema"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

var errBroke = errors.New("the connection broke during the call")

// endpoint is one operation, ready to be called.
type endpoint struct {
	client *client
	server *url.URL
	// origin is the operation's method and path in the document.
	origin  string
	request httptool.Operation
	reader  httptool.Reader
	conduct source.Conduct
	guard   func() (*httptool.Guard, error)
	// output is nil unless the tool has an output schema.
	rules, output func() (*schema.Schema, error)
}

func (e *endpoint) call(ctx context.Context, call *mcpfrontv1.CallToolRequest) (*mcpfrontv1.ToolResult, error) {
	rules, err := e.rules()
	if err != nil {
		return nil, fmt.Errorf("compile the arguments' schema: %w", err)
	}
	arguments, err := e.admit(ctx, rules, call)
	if err != nil {
		return invalid(err), nil
	}
	ctx, span := e.startSpan(ctx)
	defer span.End()
	request, err := e.newRequest(ctx, call.GetCall(), arguments)
	if err != nil {
		return invalid(err), nil
	}
	result, err := e.exchange(request, call.GetCall())
	if errors.Is(err, errBroke) && e.conduct.Repeatable {
		again := request.Clone(ctx)
		again.Body, _ = request.GetBody() // The body is in memory.
		// The first request may have run, so the second cannot say that the call did not.
		if second, failed := e.exchange(again, call.GetCall()); failed == nil || ctx.Err() != nil {
			result, err = second, failed
		}
	}
	if errors.Is(err, errBroke) {
		return raw.ErrorResult("The connection to the API broke during the call, so its outcome is unknown."), nil
	}
	if err != nil || e.output == nil {
		return result, err
	}
	output, err := e.output()
	if err != nil {
		return nil, fmt.Errorf("compile the output schema: %w", err)
	}
	conform(ctx, result, output)
	return result, nil
}

func (e *endpoint) admit(ctx context.Context, rules *schema.Schema, call *mcpfrontv1.CallToolRequest) ([]byte, error) {
	done, err := raw.Hold(ctx).Budget().Decoding().Wait(ctx, len(call.GetArguments()))
	if err != nil {
		return nil, err
	}
	defer done()
	arguments := e.withoutNulls(call.GetArguments())
	if call.GetJudged() {
		return arguments, rules.Validate(ctx, arguments)
	}
	return rules.Admit(ctx, arguments, schema.MaxDepth)
}

func (e *endpoint) newRequest(ctx context.Context, call *mcpfrontv1.Call, arguments []byte) (*http.Request, error) {
	done, err := raw.Hold(ctx).Budget().Decoding().Wait(ctx, len(arguments))
	if err != nil {
		return nil, err
	}
	defer done()
	header := source.Forwarded(call)
	header.Del("Host") // Only the operator chooses it.
	request, err := e.request.Request(ctx, e.server, arguments, e.client.access.Outgoing(ctx, header))
	if err != nil {
		return nil, err
	}
	// Go's transport sends a GET again if its connection breaks, unless it has a body that cannot be read twice.
	if safe := annotations(request.Method).GetReadOnly(); safe && !e.conduct.Repeatable {
		request.Body, request.GetBody = io.NopCloser(request.Body), nil
	}
	return request, e.checkPath(request.URL)
}

// checkPath refuses a URL that the arguments have made that of another operation, which the caller may not be allowed.
func (e *endpoint) checkPath(target *url.URL) error {
	if e.conduct.AllowSlashes {
		return nil
	}
	guard, err := e.guard()
	if err != nil {
		return err
	}
	if err := guard.Check(target); err != nil {
		return fmt.Errorf("%w (allow_slashes)", err)
	}
	return nil
}

func invalid(err error) *mcpfrontv1.ToolResult {
	return raw.ErrorResult(contract.InvalidArguments + err.Error())
}

// withoutNulls leaves out the parameters that are null, as models send for "none". In a body, null has a meaning.
func (e *endpoint) withoutNulls(arguments []byte) []byte {
	if len(arguments) > 0 && !bytes.Contains(arguments, []byte("null")) {
		return arguments
	}
	members, err := httptool.Members(arguments)
	if err != nil && len(arguments) > 0 {
		return arguments
	}
	return httptool.Object(slices.DeleteFunc(members, func(member httptool.Member) bool {
		return member.Value.Kind() == 'n' && slices.ContainsFunc(e.request.Params, func(p httptool.Param) bool {
			return p.Argument == member.Name && p.In != httptool.InBody && p.In != httptool.AsBody
		})
	}))
}

// exchange sends a request. If it breaks, the cause goes to the log, since it names the service's address.
func (e *endpoint) exchange(request *http.Request, call *mcpfrontv1.Call) (*mcpfrontv1.ToolResult, error) {
	ctx := request.Context()
	span := trace.SpanFromContext(ctx)
	logger := e.client.logger
	if id := span.SpanContext().TraceID(); id.IsValid() {
		logger = logger.With("trace_id", id.String())
	}
	var connected atomic.Bool
	watch := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	var result *mcpfrontv1.ToolResult
	response, err := e.client.send(request.WithContext(httptrace.WithClientTrace(ctx, watch)))
	if err == nil {
		defer response.Body.Close()
		e.client.health.Answered(call, response.StatusCode == http.StatusUnauthorized)
		span.SetAttributes(attribute.Int("http.response.status_code", response.StatusCode))
		if response.StatusCode >= http.StatusBadRequest {
			raw.MarkFailed(ctx, strconv.Itoa(response.StatusCode))
		}
		reader := e.reader
		reader.Log = logger
		if result, err = reader.Result(ctx, response, raw.Hold(ctx)); err == nil || errors.Is(err, budget.ErrNoRoom) {
			return result, err
		}
	}
	raw.MarkFailed(ctx, "_OTHER")
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	logger.WarnContext(ctx, "cannot call the API", "method", e.request.Method, "path", e.request.Path, "error", err)
	if connected.Load() {
		return nil, errBroke
	}
	e.client.health.Dialed(err)
	return nil, raw.Refuse(mcpfrontv1.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the API cannot be reached")
}

func (e *endpoint) startSpan(ctx context.Context) (context.Context, trace.Span) {
	tracer := trace.SpanFromContext(ctx).TracerProvider().Tracer("github.com/mcpfront/mcpfront/backends/openapiadapter")
	return tracer.Start(ctx, e.request.Method+" "+e.request.Path, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("http.request.method", e.request.Method),
		attribute.String("url.template", e.request.Path),
		attribute.String("server.address", e.server.Hostname()),
	))
}
