// Package upstream is the client's side of a session with an MCP server.
//
// The official SDK negotiates, frames and retries. A tap beneath it sees each
// message as the server wrote it, so results keep their bytes, and progress,
// logs and questions reach the call that they belong to, in order.
package upstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/internal/source"
)

const (
	// probeTimeout is how long a server has for server/discover. Some older ones never answer it.
	probeTimeout = 5 * time.Second
	// settle merges a burst of list changes into one reload.
	settle = 50 * time.Millisecond

	firstModernVersion = "2026-07-28"
	lastLegacyVersion  = "2025-11-25"
)

// Config says how to reach a server. See mcpadapter.Config.
type Config struct {
	URL, Transport string
	Headers        map[string]string
	TLS            *tls.Config

	Command []string
	Env     map[string]string
	Dir     string

	MaxMessageBytes int
	Logger          *slog.Logger
	// Updated is told of each resource that changes. It must not block.
	Updated func(uri string)
}

// Session is one connection to a server, shared by all callers.
type Session struct {
	config Config
	client *mcp.ClientSession
	// Either of these is set.
	child *child
	web   *web

	// life ends with the session; its cause says why.
	life    context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup
	changed chan struct{}

	calls     *calls
	following following
	// silent and died say what server/discover did to the server.
	silent, died atomic.Bool
}

// attempt is one way to open a session.
type attempt struct {
	sse bool
	// legacy skips server/discover, and patient waits for it beyond probeTimeout.
	legacy, patient bool
}

// Open connects to the server in the newest way that it understands.
func Open(ctx context.Context, config Config) (*Session, error) {
	sse := config.Transport == "sse"
	first, err := open(ctx, config, attempt{sse: sse, legacy: sse})
	if err == nil {
		return first, nil
	}
	var next attempt
	switch {
	case ctx.Err() != nil:
		return nil, err
	case first.web != nil && config.Transport == "" && first.web.refusesPOST.Load():
		next = attempt{sse: true, legacy: true}
	case first.silent.Load():
		next = attempt{patient: true} // It may be a modern server that is slow to start.
	case first.died.Load():
		next = attempt{legacy: true}
	default:
		return nil, err
	}
	second, again := open(ctx, config, next)
	switch {
	case again == nil:
		return second, nil
	case next.sse:
		return nil, fmt.Errorf("%w; as HTTP+SSE: %w", err, again)
	default:
		return nil, again
	}
}

// open returns a session even with an error. It is then closed, and tells what happened.
func open(ctx context.Context, config Config, how attempt) (*Session, error) {
	s := &Session{config: config, calls: newCalls(), changed: make(chan struct{}, 1)}
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	s.following.uris, s.following.acknowledged = map[string]bool{}, make(chan struct{}, 1)
	ctx, cancel := context.WithTimeout(ctx, source.LoadTimeout)
	defer cancel()
	if err := s.connect(ctx, how); err != nil {
		err = s.explain(err)
		s.Close()
		return s, err
	}
	s.workers.Go(func() { s.end(s.explain(cmp.Or(s.client.Wait(), errors.New("the server closed the connection")))) })
	if !s.modern() && s.capabilities().Logging != nil { //nolint:staticcheck // Deprecated in MCP, and still in use.
		// The level is the session's, so each call filters for itself.
		if err := s.client.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: "debug"}); err != nil { //nolint:staticcheck // Deprecated in MCP, and still in use.
			config.Logger.Debug("the server refused a log level")
		}
	}
	return s, nil
}

func (s *Session) connect(ctx context.Context, how attempt) (err error) {
	transport, err := s.transport(how)
	if err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "mcpfront", Version: "1"}, &mcp.ClientOptions{
		// No roots: they would be one caller's, and the session is everybody's.
		Capabilities: &mcp.ClientCapabilities{
			Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}},
			Sampling:    &mcp.SamplingCapabilities{}, //nolint:staticcheck // Deprecated in MCP, and still in use.
		},
		MultiRoundTrip:             &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { signal(s.changed) },
		PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { signal(s.changed) },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { signal(s.changed) },
		ResourceUpdatedHandler: func(_ context.Context, update *mcp.ResourceUpdatedNotificationRequest) {
			s.config.Updated(update.Params.URI)
		},
	})
	client.AddSendingMiddleware(s.probing(how), s.listening, uncached)
	client.AddReceivingMiddleware(s.answering)
	var options mcp.ClientSessionOptions
	if how.legacy {
		options.ProtocolVersion = lastLegacyVersion
	}
	s.client, err = client.Connect(ctx, transport, &options)
	return err
}

func (s *Session) transport(how attempt) (mcp.Transport, error) {
	if s.config.URL == "" {
		var err error
		s.child, err = startChild(s.config)
		return &tapped{session: s, transport: s.child}, err
	}
	s.web = newWeb(s, !how.sse)
	// The tap enforces the limit, and can tell whose call broke it.
	room := 2 * s.config.MaxMessageBytes
	if how.sse {
		return &tapped{session: s, transport: &mcp.SSEClientTransport{Endpoint: s.config.URL, HTTPClient: s.web.client(), MaxEventSize: room}}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: s.web.client(), MaxEventSize: room, MaxRetries: 2}, nil
}

// probing bounds server/discover, and notes if the server did not survive it.
func (s *Session) probing(how attempt) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != "server/discover" || how.patient {
				return next(ctx, method, request)
			}
			ctx, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			result, err := next(ctx, method, request)
			s.silent.Store(err != nil && ctx.Err() != nil)
			s.died.Store(err != nil && s.child != nil)
			return result, err
		}
	}
}

// uncached keeps results out of the SDK's cache, which would give one caller's read to the next.
func uncached(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		// The SDK may send other requests on a call's behalf, whose answers are not the call's.
		if e := exchangeOf(ctx); e != nil && e.method != method && !strings.HasPrefix(method, "notifications/") {
			ctx = withExchange(ctx, nil)
		}
		result, err := next(ctx, method, request)
		switch result := result.(type) {
		case *mcp.ReadResourceResult:
			result.TTLMs = 0
		case *mcp.ListToolsResult:
			result.TTLMs = 0
		case *mcp.ListPromptsResult:
			result.TTLMs = 0
		case *mcp.ListResourcesResult:
			result.TTLMs = 0
		case *mcp.ListResourceTemplatesResult:
			result.TTLMs = 0
		}
		return result, err
	}
}

// explain prefers a child's own account of its end to a broken pipe.
func (s *Session) explain(err error) error {
	if s.child != nil {
		return cmp.Or(s.child.failure(), err)
	}
	return err
}

func (s *Session) modern() bool {
	return s.client.InitializeResult().ProtocolVersion >= firstModernVersion
}

func (s *Session) capabilities() *mcp.ServerCapabilities {
	return cmp.Or(s.client.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

// AwaitChange returns nil when the lists may have changed or ctx ends, and an
// error when the session is lost.
func (s *Session) AwaitChange(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-s.life.Done():
	case <-s.changed:
		time.Sleep(settle)
	}
	return context.Cause(s.life)
}

// Close ends the calls in flight, and then the connection or the child.
func (s *Session) Close() {
	s.calls.close()
	s.end(errors.New("the session was closed"))
	if s.child != nil {
		_ = s.child.Close() // It never fails.
	}
	if s.client != nil {
		_ = s.client.Close() // A server that is gone needs no farewell.
	}
	s.workers.Wait()
	if s.web != nil {
		s.web.base.CloseIdleConnections()
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
