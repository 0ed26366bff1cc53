package frontend

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// minLease keeps instances from renewing in a tight loop.
const minLease = 100 * time.Millisecond

// A brace would change the hash slot of a key.
var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9_.:-]+$`)

// complete fills in the defaults, and checks the numbers.
func (c Config) complete() (Config, error) {
	c.Name, c.Version, c.Path = cmp.Or(c.Name, "mcpfront"), cmp.Or(c.Version, "0"), cmp.Or(c.Path, "/mcp")
	c.RedisPrefix, c.Logger = cmp.Or(c.RedisPrefix, "mcpfront"), cmp.Or(c.Logger, slog.Default())
	if c.TracerProvider == nil {
		c.TracerProvider = otel.GetTracerProvider()
	}
	if c.MeterProvider == nil {
		c.MeterProvider = otel.GetMeterProvider()
	}
	l := &c.Limits
	errs := []error{
		fill(&c.PageSize, "page_size", 0),
		fill(&c.CacheTTL, "cache_ttl", 0),
		fill(&l.MaxMessageBytes, "max_message_bytes", contract.MaxMessageBytes),
		fill(&l.MaxBytesInFlight, "max_bytes_in_flight", budget.Default()),
		fill(&l.MaxJSONDepth, "max_json_depth", contract.MaxJSONDepth),
		fill(&l.MaxCallsPerBackend, "max_calls_per_backend", contract.MaxCalls),
		fill(&l.MaxCallsPerCaller, "max_calls_per_caller", 0),
		fill(&l.MaxListeners, "max_listeners", 50_000),
		fill(&l.MaxListenersPerCaller, "max_listeners_per_caller", 1000),
		fill(&l.MaxListenerURIs, "max_listener_uris", 1000),
		fill(&l.MaxSessionsPerCaller, "max_sessions_per_caller", 1000),
		fill(&l.MaxTasksPerCaller, "max_tasks_per_caller", 100),
		fill(&l.MaxManifestEntries, "max_manifest_entries", 10_000),
		fill(&l.CallTimeout, "call_timeout", time.Minute),
		fill(&l.ReadTimeout, "read_timeout", 30*time.Second),
		fill(&l.WriteTimeout, "write_timeout", 30*time.Second),
		fill(&l.KeepAlive, "keep_alive", 15*time.Second),
		fill(&l.Lease, "lease", 10*time.Second),
		fill(&l.CrashGrace, "crash_grace", time.Minute),
		fill(&l.Drain, "drain", 25*time.Second),
		fill(&l.DrainDelay, "drain_delay", 0),
		fill(&l.RequestStateTTL, "request_state_ttl", 10*time.Minute),
		fill(&l.SessionTTL, "session_ttl", 7*24*time.Hour),
		fill(&l.TaskWait, "task_wait", 50*time.Second),
		fill(&l.TaskTTL, "task_ttl", 24*time.Hour),
	}
	if l.Lease > 0 && l.Lease < minLease {
		errs = append(errs, setting.Errorf("lease", "must be at least %s", minLease))
	}
	if l.MaxBytesInFlight > 0 && l.MaxBytesInFlight < budget.Least {
		errs = append(errs, setting.Errorf("max_bytes_in_flight", "counts bytes, and must be at least %d (1 MiB)", budget.Least))
	}
	if l.Drain > 0 && l.DrainDelay >= l.Drain {
		errs = append(errs, setting.Errorf("drain_delay", "is a part of drain, and must be less than its %s", l.Drain))
	}
	if !prefixPattern.MatchString(c.RedisPrefix) {
		errs = append(errs, setting.Wrap("redis_prefix", fmt.Errorf(`%q may hold only A-Z, a-z, 0-9, "_", ".", ":" and "-"`, c.RedisPrefix)))
	}
	return c, errors.Join(errs...)
}

func fill[T int | time.Duration](value *T, key string, fallback T) error {
	if *value < 0 {
		return setting.Errorf(key, "must not be negative")
	}
	*value = cmp.Or(*value, fallback)
	return nil
}
