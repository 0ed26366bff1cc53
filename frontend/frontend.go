// Package frontend serves MCP in front of gRPC backends: over HTTP, on ports of
// its own or inside another program's server, and over standard input and output.
package frontend

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/cancels"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/confirm"
	"github.com/mcpfront/mcpfront/frontend/internal/dispatch"
	"github.com/mcpfront/mcpfront/frontend/internal/handoff"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/legacy"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/notify"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/redisprobe"
	"github.com/mcpfront/mcpfront/frontend/internal/registry"
	"github.com/mcpfront/mcpfront/frontend/internal/settings"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/redisurl"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/internal/setting"
	"github.com/mcpfront/mcpfront/subscribe"
	"github.com/mcpfront/mcpfront/subscribe/redisbus"
)

// Frontend is one replica, and an [net/http.Handler]. It works while one of
// [Frontend.Run], [Frontend.Serve] and [Frontend.ServeStdio] runs, which it can do once.
type Frontend struct {
	config  Config
	created time.Time
	site    *auth.Site
	origins *auth.Origins
	proxies auth.Proxies
	// description is what clients are told of the server.
	description dispatch.Description

	// redis and bus are nil for a single replica, and legacy without legacy clients.
	redis      redis.UniversalClient
	bus        *redisbus.Bus
	hub        *subscribe.Hub
	redisProbe *redisprobe.Probe
	live       *live.Builder
	changes    *notify.Publisher
	registry   *registry.Registry
	budget     *budget.Budget
	observer   *observe.Observer
	cancels    *cancels.Table
	listens    *listen.Service
	tasks      *task.Keeper
	dispatcher *dispatch.Dispatcher
	legacy     *legacy.Layer
	// handoff is nil for a single replica.
	handoff *handoff.Desk

	lifecycle
	// reloading orders reloads, and guards the two after it.
	reloading sync.Mutex
	reloaded  Config
	exposed   exposure
	// foreignHosts lifts the check of the Host header, for a listener that is not on loopback.
	foreignHosts atomic.Bool
}

// New checks the config. It starts nothing, and connects to nothing.
func New(config Config) (*Frontend, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	f := &Frontend{config: config, reloaded: config, created: time.Now()}
	f.init()
	var errs [4]error
	f.site, errs[0] = auth.NewSite(config.Path, config.PublicURL)
	f.origins, errs[1] = auth.NewOrigins(config.AllowedOrigins)
	f.proxies, errs[2] = auth.NewProxies(config.TrustedProxies)
	keys, err := seal.NewKeys(config.Secrets)
	if err != nil {
		errs[3] = setting.Wrap("secrets", err)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	first, err := f.compile(config, nil)
	if err != nil {
		return nil, err
	}
	if err := f.connect(); err != nil {
		return nil, err
	}
	if err := f.assemble(keys, first); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Frontend) connect() (err error) {
	if f.config.Redis == "" {
		f.hub = subscribe.NewHub(subscribe.NewMemoryBus())
		return nil
	}
	if len(f.config.Secrets) == 0 {
		return setting.Errorf("redis", "needs secrets that all replicas share; make one with: export MCPFRONT_SECRETS=$(openssl rand -hex 32)")
	}
	if f.redis, err = redisurl.Open(f.config.Redis, f.config.RedisTLS); err != nil {
		return setting.Wrap("redis", err)
	}
	f.bus = redisbus.New(f.redis, f.config.RedisPrefix, f.config.Logger)
	f.hub = subscribe.NewHub(f.bus)
	return nil
}

func (f *Frontend) assemble(keys *seal.Keys, first *settings.Settings) error {
	config, limits := &f.config, &f.config.Limits
	f.live = live.New(live.Options{Hub: f.hub, Logger: config.Logger, Fleet: f.redis != nil, PageSize: config.PageSize}, first)
	observer, err := observe.New(observe.Options{
		Tracers: config.TracerProvider, Meters: config.MeterProvider, CountCall: f.live.CountCall,
		Audit: config.Audit, AuditArguments: config.AuditArguments, TraceContent: config.TraceContent, Redact: config.Redact,
	})
	pager, badPager := catalog.NewPager(config.PageSize, config.Secrets)
	if err := errors.Join(err, badPager); err != nil {
		return err
	}
	f.observer, f.description = observer, describe(config)
	f.cancels = cancels.New(cancels.Options{Hub: f.hub, Keys: keys, Fleet: f.bus != nil})
	f.hub.OnDeliver = observer.Delivered
	f.budget = budget.New(limits.MaxBytesInFlight, limits.MaxCallsPerBackend)
	f.redisProbe, f.changes = redisprobe.New(f.redis, config.RedisPrefix), &notify.Publisher{Hub: f.hub}
	f.tasks = task.New(task.Options{
		Keys: keys, Hub: f.hub, Redis: f.redis, RedisPrefix: config.RedisPrefix, RedisUp: f.redisProbe.Up, MemoryBytes: limits.MaxBytesInFlight,
		Happened: observer.TaskEvent, Lease: limits.Lease, CrashGrace: limits.CrashGrace, TTL: limits.TaskTTL,
		MaxPerCaller: limits.MaxTasksPerCaller, MaxMessageBytes: limits.MaxMessageBytes,
	})
	f.registry = registry.New(registry.Options{
		Live: f.live, Changes: f.changes, Tasks: f.tasks, Hub: f.hub, Keys: keys, Logger: config.Logger, Redis: f.redis, RedisPrefix: config.RedisPrefix,
		Dialer: instances.Dialer{TLS: config.BackendTLS, MaxMessageBytes: limits.MaxMessageBytes, Budget: f.budget, NoReuse: config.NoStreamReuse},
		Lease:  limits.Lease, CrashGrace: limits.CrashGrace, MaxEntries: limits.MaxManifestEntries,
	})
	f.listens = &listen.Service{
		Hub: f.hub, Live: f.live,
		MaxListeners: limits.MaxListeners, MaxPerCaller: limits.MaxListenersPerCaller, MaxURIs: limits.MaxListenerURIs,
	}
	limiter := ratelimit.New(f.redis, config.RedisPrefix, f.redisProbe.Up)
	var post *parcel.Post
	if f.redis != nil {
		post = &parcel.Post{Hub: f.hub, Keys: keys, Redis: f.redis, Prefix: config.RedisPrefix, Aborted: f.aborted}
		f.handoff = &handoff.Desk{
			Post: post, Live: f.live, Budget: f.budget, Go: f.calls.run,
			MaxMessageBytes: limits.MaxMessageBytes, MaxCallsPerBackend: limits.MaxCallsPerBackend,
		}
	}
	f.dispatcher = dispatch.New(dispatch.Options{
		Live: f.live, Listens: f.listens, Cancels: f.cancels, Observer: observer, Pager: pager, Keys: keys, Logger: config.Logger,
		Limiter: limiter, Callers: &ratelimit.Callers{Limit: limits.MaxCallsPerCaller}, Budget: f.budget, Description: f.description,
		Confirmations: confirm.NewLedger(f.redis, config.RedisPrefix, f.redisProbe.Up, limits.RequestStateTTL),
		Tasks:         f.tasks, TaskWait: limits.TaskWait, Draining: f.draining,
		Handoff: f.handoff, CacheTTL: config.CacheTTL, CallTimeout: limits.CallTimeout, StateTTL: limits.RequestStateTTL,
		MaxCallsPerBackend: limits.MaxCallsPerBackend, MaxMessageBytes: limits.MaxMessageBytes, MaxDepth: limits.MaxJSONDepth,
		ListedPageSize: catalog.ListedPageSize(config.PageSize),
	})
	if !config.NoLegacyClients {
		f.legacy = legacy.New(legacy.Options{
			Dispatcher: f.dispatcher, Listens: f.listens, Cancels: f.cancels, Observer: observer, Limiter: limiter, Budget: f.budget,
			Hub: f.hub, Parcels: post, Site: f.site, Keys: keys, Logger: config.Logger, Go: f.calls.run, Aborted: f.aborted,
			Store:      legacy.NewStore(f.redis, config.RedisPrefix, f.redisProbe.Up),
			SessionTTL: limits.SessionTTL, StateTTL: limits.RequestStateTTL, CallTimeout: limits.CallTimeout,
			MaxDepth: limits.MaxJSONDepth, MaxMessageBytes: limits.MaxMessageBytes,
			Lease: limits.Lease, MaxSessionsPerCaller: limits.MaxSessionsPerCaller,
		})
	}
	return nil
}

func describe(config *Config) dispatch.Description {
	described := dispatch.Description{Versions: []string{wire.Version}, Instructions: config.Instructions, ServerInfo: wire.Marshal(struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}{config.Name, config.Version})}
	if !config.NoLegacyClients {
		described.Versions = append(described.Versions, wire.LegacyVersions...)
	}
	return described
}
