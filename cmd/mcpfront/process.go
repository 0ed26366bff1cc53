package main

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/roster"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/telemetry"
	"github.com/mcpfront/mcpfront/frontend"
)

// process is what the long-running commands share: settings, logs and telemetry.
type process struct {
	source    config.Source
	settings  *config.Settings
	level     slog.LevelVar
	exporters *telemetry.Exporters
	hangups   chan os.Signal
	refusals  config.Refusals
}

// load reads the settings, and sets up the log.
func load(source config.Source) (*process, error) {
	settings, err := source.Load()
	if err != nil {
		return nil, err
	}
	p := &process{source: source, settings: settings, hangups: make(chan os.Signal, 1)}
	p.level.Set(slog.Level(settings.LogLevel))
	slog.SetDefault(telemetry.NewLogger(stderr, &p.level, settings.LogFormat == "json"))
	telemetry.CaptureGRPCLog()
	return p, nil
}

// run does the work of a command between the start of the exporters and their flush.
func (p *process) run(ctx context.Context, service string, work func() error) (err error) {
	followMemoryLimit(memlimit.FromCgroup)
	keepMinimumHeap()
	signal.Notify(p.hangups, syscall.SIGHUP)
	// Otherwise the process would die with the reader of its logs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if p.exporters, err = telemetry.Start(ctx, service, buildVersion()); err != nil {
		return err
	}
	defer p.exporters.Close()
	defer flushAudit()
	return work()
}

// follow runs a roster, and gives it the changes of the config file, until stop is called. Metrics say what was refused.
// reloaded is called with the settings of each change that is in use.
func (p *process) follow(ctx context.Context, backends *roster.Roster, reloaded func(*config.Settings)) (stop func()) {
	telemetry.WatchReloads(func() bool { return len(p.refusals.Warnings()) > 0 })
	telemetry.WatchProblems(func() map[string]int64 {
		counts := map[string]int64{string(roster.OfFile): 0, string(roster.OfService): 0, string(roster.OfWatch): 0}
		for _, problem := range backends.Problems() {
			counts[string(problem.Source)]++
		}
		return counts
	})
	return background(ctx, func(ctx context.Context) {
		defer background(ctx, backends.Run)()
		p.source.Follow(ctx, p.settings, p.hangups, &p.refusals, func(next *config.Settings) error {
			err := backends.Reload(ctx, next)
			if err == nil {
				p.level.Set(slog.Level(next.LogLevel))
				reloaded(next)
			}
			return err
		})
	})
}

// background runs work until ctx ends or stop is called. Stop waits for it.
func background(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// frontendConfig completes the settings. The audit log goes to auditOut.
func (p *process) frontendConfig(settings *config.Settings, auditOut io.Writer) (frontend.Config, error) {
	c, err := settings.Frontend()
	c.Version, c.Metrics = cmp.Or(c.Version, buildVersion()), p.exporters.Prometheus
	c.Health = outputHealth
	if p.settings.Audit {
		log := telemetry.NewAudit(auditOut)
		audit.Store(log)
		c.Audit = log.Logger()
	}
	return c, err
}
