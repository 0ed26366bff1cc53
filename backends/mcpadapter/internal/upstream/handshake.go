package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
)

const (
	lastLegacyVersion = "2025-11-25"
	// discoveryPatience is how long a server has for server/discover, before it is tried as an older one. Some never answer it.
	discoveryPatience      = 5 * time.Second
	codeUnsupportedVersion = -32022

	clientInfo = `{"name":"mcpfront","version":"1"}`
	// ownCapabilities are those that some client may have. There are no roots, which would be one client's.
	ownCapabilities = commonCapabilities + `,"` + tasksExtension + `":{}}}`
	// legacyCapabilities lack the tasks extension, which the older revisions do not have.
	legacyCapabilities = commonCapabilities + `}}`
	commonCapabilities = `{"elicitation":{"form":{},"url":{}},"sampling":{},` +
		`"extensions":{"` + appsExtension + `":{"mimeTypes":["` + mcpapps.MIMEType + `"]}`
	appsExtension = "io.modelcontextprotocol/ui"
)

var (
	versionPattern = regexp.MustCompile(`^[0-9A-Za-z.-]{1,40}$`)
	// notStreamable are the statuses with which a server that speaks only HTTP+SSE refuses a POST to its stream.
	notStreamable = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
)

// dialect is the way in which a server is spoken to.
type dialect struct {
	sse, modern bool
	// sessionless says that it keeps nothing for a connection.
	sessionless bool
}

// greeting is a server's answer to server/discover or initialize.
type greeting struct {
	supported    []string
	version      string
	capabilities capabilities
	instructions string
	// canSubscribe says that the server reports the changes of single resources.
	canSubscribe bool
}

// capabilities are a server's. PHP writes an empty object as [], so each is read leniently.
type capabilities map[string]jsontext.Value

func (c capabilities) has(name string) bool {
	return c[name] != nil && c[name].Kind() != 'n' && c[name].Kind() != 'f'
}

// can reports whether a capability has a flag, such as "subscribe".
func (c capabilities) can(name, flag string) bool { return c.inside(name)[flag].Kind() == 't' }

func (c capabilities) inside(name string) (members capabilities) {
	_ = json.Unmarshal(c[name], &members, rpc.Verbatim) // What is no object has no members.
	return members
}

func readGreeting(result jsontext.Value) (g greeting) {
	var members map[string]jsontext.Value
	// A member of the wrong type counts as absent, and does not cost the others.
	_ = json.Unmarshal(result, &members, rpc.Verbatim)
	_ = json.Unmarshal(members["supportedVersions"], &g.supported)
	_ = json.Unmarshal(members["protocolVersion"], &g.version)
	_ = json.Unmarshal(members["capabilities"], &g.capabilities, rpc.Verbatim)
	_ = json.Unmarshal(members["instructions"], &g.instructions)
	g.canSubscribe = g.capabilities.can("resources", "subscribe")
	return g
}

// open opens a session in the newest way that the server understands. A private seat uses the way that the shared one found.
func (s *seat) open(limit time.Duration) (*session, error) {
	ctx, cancel := context.WithTimeout(s.life, limit)
	defer cancel()
	config := s.server.config
	try := dialect{sse: config.Transport == "sse", modern: config.Transport != "sse" && !s.skipDiscovery.Swap(false)}
	if found := s.server.dialect.Load(); s.private && found != nil {
		try = *found
	}
	opened, err := s.openAs(ctx, try)
	switch _, unanswered := errors.AsType[unansweredError](err); {
	case err == nil:
	case unanswered && ctx.Err() != nil:
		s.skipDiscovery.Store(true)
	case unanswered:
		// An unknown request ends some older servers, or breaks them.
		opened, err = s.openAs(ctx, dialect{})
	case config.Transport == "" && !try.sse && slices.Contains(notStreamable, rpc.Status(err)):
		first := err
		if opened, err = s.openAs(ctx, dialect{sse: true}); err != nil {
			err = fmt.Errorf("%w; as HTTP+SSE: %w", first, err)
		}
	}
	if err != nil {
		return nil, err
	}
	if opened.dialect.sessionless = !opened.conn.HasSession(); !s.private {
		s.server.dialect.Store(&opened.dialect)
	}
	opened.begin(ctx)
	if listed := s.server.shared.followed.all(); s.private {
		opened.follow(ctx, listed[:min(len(listed), maxListedForCaller)]...)
	}
	return opened, nil
}

// openAs connects and greets the server. If try is modern and the server is not, it goes on as a legacy client.
func (s *seat) openAs(ctx context.Context, try dialect) (_ *session, err error) {
	opened, config := newSession(s), s.server.config
	options := rpc.Options{
		MaxMessageBytes: config.MaxMessageBytes, Logger: config.Logger,
		Sender: func() rpc.Sender { return *s.sender.Load() },
		Heard:  func(m rpc.Message) { opened.heard(m, nil) },
	}
	switch {
	case config.Web == nil:
		opened.conn, err = config.Command.Start(options)
	case try.sse:
		opened.conn, err = config.Web.OpenSSE(ctx, options)
	default:
		opened.conn = config.Web.Streamable(options)
	}
	close(opened.connected)
	if err != nil {
		return nil, err
	}
	if opened.dialect.sse = try.sse; try.modern {
		err = opened.discover(ctx)
	} else {
		err = opened.initialize(ctx)
	}
	if err != nil {
		opened.conn.Close()
		return nil, err
	}
	return opened, nil
}

// unansweredError is the error of initialize, from a child process that did not answer server/discover either.
type unansweredError struct{ error }

func (e unansweredError) Unwrap() error { return e.error }

// discover greets the server as one of 2026-07-28, and otherwise as an older one.
func (s *session) discover(ctx context.Context) error {
	s.conn.SetVersion(rpc.ModernVersion)
	request := rpc.Request{Method: "server/discover", Params: params{Meta: modernMeta(meta{}, ownCapabilities)}, Repeatable: true}
	probe := s.conn.Start(request)
	defer func() { probe.Close() }()
	_, err := outcome(ctx, probe, discoveryPatience)
	if supported := supportedVersions(err); slices.Contains(supported, rpc.ModernVersion) {
		probe.Close()
		probe = s.conn.Start(request)
		_, err = outcome(ctx, probe, discoveryPatience)
	}
	if s.takeDiscovery(ctx, probe) {
		return nil
	} else if errors.Is(err, rpc.ErrNotSent) && s.seat.server.config.Web != nil {
		return err
	}
	legacyErr := s.initialize(ctx)
	// A server that was slow to start may have answered the probe meanwhile.
	if legacyErr == nil || s.takeDiscovery(ctx, probe) {
		return nil
	}
	if _, answered := errors.AsType[*rpc.Error](err); !answered && s.seat.server.config.Web == nil {
		return unansweredError{legacyErr}
	}
	return legacyErr
}

// outcome waits a limited time for a request, and leaves it in flight after that.
func outcome(ctx context.Context, p *rpc.Pending, patience time.Duration) (jsontext.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-p.Done():
	case <-ctx.Done():
	}
	if !p.Ended() {
		return nil, ctx.Err()
	}
	return p.Result()
}

// takeDiscovery makes the session a modern one if the probe has had an answer that allows that.
func (s *session) takeDiscovery(ctx context.Context, probe *rpc.Pending) bool {
	result, _ := outcome(ctx, probe, 0) // A failure has no versions.
	if g := readGreeting(result); slices.Contains(g.supported, rpc.ModernVersion) {
		s.greeting, s.dialect.modern = g, true
		s.conn.SetVersion(rpc.ModernVersion)
	}
	return s.dialect.modern
}

// supportedVersions returns those that a server names when it refuses another.
func supportedVersions(err error) []string {
	var data struct {
		Supported []string `json:"supported"`
	}
	if refusal, ok := errors.AsType[*rpc.Error](err); ok && refusal.Code == codeUnsupportedVersion {
		_ = json.Unmarshal(refusal.Data, &data) // It may name none.
	}
	return data.Supported
}

func (s *session) initialize(ctx context.Context) error {
	s.conn.SetVersion("")
	hello := `{"protocolVersion":"` + lastLegacyVersion + `","capabilities":` + legacyCapabilities + `,"clientInfo":` + clientInfo + `}`
	result, err := s.conn.Call(ctx, rpc.Request{Method: "initialize", Params: jsontext.Value(hello), Repeatable: true})
	if err != nil {
		return fmt.Errorf("initialize: %w", err)
	}
	s.greeting = readGreeting(result)
	// The revision with no handshake cannot be the outcome of one.
	version := cmp.Or(versionPattern.FindString(s.greeting.version), lastLegacyVersion)
	if version == rpc.ModernVersion {
		version = lastLegacyVersion
	}
	s.conn.SetVersion(version)
	// A server that will not hear this says so again at the next request.
	_ = s.conn.Notify(ctx, "notifications/initialized")
	return nil
}
