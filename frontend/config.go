package frontend

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Config sets up a frontend. The zero value is a single replica with no
// authentication. The yaml tags are the keys of the config file, by which error
// messages name the fields.
type Config struct {
	// Name and Version are what clients are told. Defaults: "mcpfront", "0".
	Name    string `yaml:"name"`
	Version string `yaml:"version"`
	// Instructions tell a model how to use the server.
	Instructions string `yaml:"instructions"`
	// Path is where MCP is served. Default: "/mcp".
	Path string `yaml:"path"`
	// PublicURL is the endpoint as clients reach it. An issuer needs it.
	PublicURL string `yaml:"public_url"`
	// PageSize is the number of entries in one page of a list. Default: 100,
	// or as many as it takes for the list to have 60 pages. A page with
	// resources that a backend lists on request has up to 1,000 by default.
	PageSize int `yaml:"page_size"`
	// CacheTTL is how long clients may keep lists, and reads that set no time
	// of their own. Default: not at all.
	CacheTTL time.Duration `yaml:"cache_ttl"`
	// AllowedOrigins are the browser origins that may call, such as
	// "https://app.example.com". A request from any other gets 403.
	AllowedOrigins []string `yaml:"allowed_origins"`
	// TrustedProxies are the addresses and CIDR ranges whose X-Forwarded-For is believed.
	TrustedProxies []string `yaml:"trusted_proxies"`
	// NoLegacyClients turns away clients of the revisions before 2026-07-28.
	NoLegacyClients bool `yaml:"-"`
	// NoStreamReuse gives each call to an instance in another process an RPC of its own, for a service mesh that balances, limits or records RPCs.
	NoStreamReuse bool `yaml:"-"`

	// Redis is the URL of the Redis that joins replicas into a fleet. Empty: a single replica.
	Redis string `yaml:"redis"`
	// RedisPrefix starts every key and channel. Default: "mcpfront".
	RedisPrefix string `yaml:"redis_prefix"`
	// Secrets seal cursors, request state and sessions. Each has 32 bytes or
	// more; the first seals, and all open. A fleet needs them; a single replica
	// makes one up at each start.
	Secrets []string `yaml:"secrets"`

	Auth Auth `yaml:"auth"`
	// RegistryTokens admit backends. Nil: any backend, on loopback only.
	RegistryTokens []RegistryToken `yaml:"registry_tokens"`
	// Search makes the endpoint at Path list tools that find and call the others. Nil: it lists them all.
	Search *Search `yaml:"search"`
	// Views are subsets of the catalog, each served at Path/<its name>.
	Views      map[string]View `yaml:"views"`
	RateLimits []RateLimit     `yaml:"rate_limits"`
	// Policies decide tool calls by their arguments, ask a person, and inspect results.
	Policies []Policy `yaml:"policies"`
	// Backends holds the operator's settings, by backend name. A backend that is
	// named here gets a name that it shares with one that is not.
	Backends map[string]BackendSettings `yaml:"-"`
	// Embedded backends run inside this process. The frontend is ready once
	// they have registered.
	Embedded []Backend `yaml:"-"`

	Limits Limits `yaml:",inline"`

	// TLS and RegistryTLS secure the MCP and registry listeners of [Frontend.Serve].
	TLS         *tls.Config `yaml:"-"`
	RegistryTLS *tls.Config `yaml:"-"`
	// BackendTLS secures calls to instances. RedisTLS replaces the defaults of a rediss URL.
	BackendTLS *tls.Config `yaml:"-"`
	RedisTLS   *tls.Config `yaml:"-"`

	// Logger defaults to [slog.Default].
	Logger *slog.Logger `yaml:"-"`
	// Audit gets one record for each call, read and refusal. Nil: no audit log.
	Audit *slog.Logger `yaml:"-"`
	// Health reports a fault of the program around the frontend, such as a log that
	// nobody reads. While there is a cause, readiness fails, and with refuse new
	// requests get 503. Both show the cause. Each request calls it, so it must be quick.
	Health func() (refuse bool, cause error) `yaml:"-"`
	// AuditArguments adds a call's arguments to its audit record.
	AuditArguments bool `yaml:"audit_arguments"`
	// Redact has patterns of further names of arguments whose values stay out of audit records and spans.
	Redact []string `yaml:"redact"`
	// TraceContent adds a tool call's arguments and result to its span.
	TraceContent bool `yaml:"trace_content"`
	// TracerProvider and MeterProvider default to OpenTelemetry's global ones.
	TracerProvider trace.TracerProvider `yaml:"-"`
	MeterProvider  metric.MeterProvider `yaml:"-"`
	// Metrics, if set, is served at /metrics of the admin handler.
	Metrics http.Handler `yaml:"-"`
}

// Limits bound what a frontend takes on. A zero field has its default.
type Limits struct {
	// MaxMessageBytes bounds a request, and a backend's answer. Default: 16 MiB.
	MaxMessageBytes int `yaml:"max_message_bytes"`
	// MaxBytesInFlight bounds the requests and results that this replica holds at
	// once. Default: an eighth of the Go runtime's memory limit, or without one 256 MiB.
	MaxBytesInFlight int `yaml:"max_bytes_in_flight"`
	// MaxJSONDepth bounds the nesting of a request. Default: 128.
	MaxJSONDepth int `yaml:"max_json_depth"`
	// MaxCallsPerBackend bounds this replica's calls in flight to one backend. Default: 1,024.
	MaxCallsPerBackend int `yaml:"max_calls_per_backend"`
	// MaxCallsPerCaller bounds this replica's calls in flight for one caller, which
	// without authentication is a source address. Default: no limit.
	MaxCallsPerCaller int `yaml:"max_calls_per_caller"`
	// MaxListeners bounds this replica's open listeners. Default: 50,000.
	MaxListeners int `yaml:"max_listeners"`
	// MaxListenersPerCaller bounds those of one authenticated caller. Default: 1,000.
	MaxListenersPerCaller int `yaml:"max_listeners_per_caller"`
	// MaxListenerURIs bounds the resources of one listener. Default: 1,000.
	MaxListenerURIs int `yaml:"max_listener_uris"`
	// MaxSessionsPerCaller bounds the legacy sessions without an open stream whose
	// state the fleet keeps for one caller, which without authentication is a source
	// address. Beyond it, the one changed least recently is forgotten. Default: 1,000.
	MaxSessionsPerCaller int `yaml:"max_sessions_per_caller"`
	// MaxTasksPerCaller bounds one caller's unfinished tasks in the fleet. Of its
	// finished ones, ten times as many are kept, and the oldest go first. Default: 100.
	MaxTasksPerCaller int `yaml:"max_tasks_per_caller"`
	// MaxManifestEntries bounds what one instance offers. Default: 10,000.
	MaxManifestEntries int `yaml:"max_manifest_entries"`

	// CallTimeout bounds a call whose tool and backend declare no time. Default: 60 s.
	CallTimeout time.Duration `yaml:"call_timeout"`
	// ReadTimeout bounds the reading of a request by [Frontend.Serve]. Default: 30 s.
	ReadTimeout time.Duration `yaml:"read_timeout"`
	// WriteTimeout bounds each write to a client. Default: 30 s.
	WriteTimeout time.Duration `yaml:"write_timeout"`
	// KeepAlive is the longest silence on a response. Default: 15 s.
	KeepAlive time.Duration `yaml:"keep_alive"`
	// Lease is how long a registration holds without renewal. Default: 10 s.
	Lease time.Duration `yaml:"lease"`
	// CrashGrace is how long a crashed backend stays listed after its lease. Default: 60 s.
	CrashGrace time.Duration `yaml:"crash_grace"`
	// Drain bounds the whole shutdown. Default: 25 s.
	Drain time.Duration `yaml:"drain"`
	// DrainDelay is the first part of Drain, in which readiness fails but new
	// connections are still taken, while a load balancer catches up. Default: none.
	DrainDelay time.Duration `yaml:"drain_delay"`
	// RequestStateTTL is how long a client has to answer a request for input. Default: 10 min.
	RequestStateTTL time.Duration `yaml:"request_state_ttl"`
	// SessionTTL is how long a legacy session lasts. Default: 7 days.
	SessionTTL time.Duration `yaml:"session_ttl"`
	// TaskWait is how long a call waits for a task, if its client lacks the tasks extension. Default: 50 s.
	TaskWait time.Duration `yaml:"task_wait"`
	// TaskTTL is how long after its call a task may run, and its result is kept. Default: 24 h.
	TaskTTL time.Duration `yaml:"task_ttl"`
}

// Auth says who may call. If Tokens, OIDC, Issuers and Verify are all nil, everybody may.
type Auth struct {
	// None lets [Frontend.Serve] listen beyond loopback without authentication.
	None   bool    `yaml:"-"`
	Tokens []Token `yaml:"tokens"`
	OIDC   *OIDC   `yaml:"oidc"`
	// Issuers come after OIDC. Clients that log in by themselves go to the first.
	Issuers []Issuer `yaml:"issuers"`
	// LoginScopes are all that such clients are told to ask for. Nil: every scope that the endpoint's entries need.
	LoginScopes []string `yaml:"login_scopes"`
	// Grants give callers further scopes.
	Grants []Grant `yaml:"grants"`
	// Rules add to the scopes that backends declare.
	Rules []Rule `yaml:"rules"`
	// Verify is the embedding program's own check, in place of Tokens and the
	// issuers. An error gives 401, and its text goes to the audit log alone.
	Verify func(*http.Request) (Caller, error) `yaml:"-"`
}

// Caller is who made a request.
type Caller struct {
	// Issuer and Subject identify the caller. Sealed values are bound to them.
	Issuer  string
	Subject string
	Scopes  []string
	// Expires ends the caller's listeners. Zero: never.
	Expires time.Time
	// Claims are what expressions see as caller.claims, each as JSON.
	Claims map[string]json.RawMessage
}

// Token is a static bearer token. Its name is the caller's subject.
type Token struct {
	Name   string   `yaml:"name"`
	Token  string   `yaml:"token"`
	Scopes []string `yaml:"scopes"`
}

// OIDC is the short form of an [Issuer].
type OIDC struct {
	Issuer string `yaml:"issuer"`
	// Audience is what a token must be issued for. Default: PublicURL.
	Audience string `yaml:"audience"`
}

// Selector picks entries of the catalog: all of the named backends, and the
// named tools, prompts and resources. In each pattern "*" stands for any text.
type Selector struct {
	Backends []string `yaml:"backends"`
	Tools    []string `yaml:"tools"`
	Prompts  []string `yaml:"prompts"`
	// Resources match URIs and URI templates.
	Resources []string `yaml:"resources"`
	// Hints pick tools by their annotations: "read_only", "writes" for all others, and
	// "destructive" for those among these that do not say otherwise.
	Hints []string `yaml:"hints"`
	// Only and Except narrow what the lists pick. With no list beside them, they start from everything.
	Only   *Selector `yaml:"only"`
	Except *Selector `yaml:"except"`
}

// Rule requires all of its scopes for what it selects.
type Rule struct {
	Selector `yaml:",inline"`
	Scopes   []string `yaml:"scopes"`
}

// View is a subset of the catalog.
type View struct {
	Selector `yaml:",inline"`
	// Instructions replace those of the Config.
	Instructions string `yaml:"instructions"`
	// Search is as in the Config, whose own does not apply to views. A view with Search needs no selection.
	Search *Search `yaml:"search"`
}

// Search keeps a large catalog out of a model's context. The endpoint lists search_tools,
// call_tool and call_read_only_tool, and of the others only those that are pinned or belong to an app.
type Search struct {
	// Pinned are patterns of the tools that stay listed.
	Pinned []string `yaml:"pinned"`
}

// RateLimit bounds the requests that reach backends, across the fleet.
type RateLimit struct {
	// Selector picks what is counted. Empty: everything.
	Selector `yaml:",inline"`
	// Per says who has an allowance of their own: each "caller" (the default),
	// each "tool", or each "caller_and_tool". Without authentication a caller is
	// a source address.
	Per string `yaml:"per"`
	// Calls are allowed in each span of Every, which defaults to a minute.
	Calls int           `yaml:"calls"`
	Every time.Duration `yaml:"every"`
	// Burst is how many may come at once. Default: Calls.
	Burst int `yaml:"burst"`
}

// RegistryToken lets backends register and notify.
type RegistryToken struct {
	Token string `yaml:"token"`
	// Backends are patterns of the names that it covers. Empty: all.
	Backends []string `yaml:"backends"`
}

// BackendSettings is what the operator decides about one backend.
type BackendSettings struct {
	// Prefix is put before the names of its tools and prompts.
	Prefix string `yaml:"prefix"`
	// ForwardHeaders are the client's headers that it gets.
	ForwardHeaders []string `yaml:"forward_headers"`
	// CallerHeaders are headers that it gets from the frontend alone. Each value is a CEL
	// expression, such as "caller.claims.email". A call for which one fails does not run.
	CallerHeaders map[string]string `yaml:"caller_headers"`
	// ForwardClaims are the claims of the caller's token that it gets.
	ForwardClaims []string `yaml:"forward_claims"`
	// Credentials get the token that its calls have in the header Authorization.
	Credentials *Credentials `yaml:"-"`
	// Timeout bounds its calls, in place of any time that it declares.
	Timeout time.Duration `yaml:"timeout"`
	// Yields gives it no precedence for a name, as if it were not in Config.Backends.
	Yields bool `yaml:"-"`
}

// Backend is a backend that can run inside the frontend's process, as those of
// package backends can. The frontend calls those directly, and any other over gRPC
// on a connection in memory.
type Backend interface {
	// ServeInProcess serves the backend contract on listener, without TLS, and
	// stays registered with registry until ctx ends. The address that it
	// registers is ignored.
	ServeInProcess(ctx context.Context, listener net.Listener, registry mcpfrontv1.RegistryServiceClient) error
}

// Listeners are the ports of [Frontend.Serve]. Any may be nil.
type Listeners struct {
	MCP      net.Listener
	Registry net.Listener
	Admin    net.Listener
}
