package adapter

import (
	"context"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// faultDelay is how long a fault that calls have found must last before it is
// reported. One stray 401 among good answers then changes no manifest.
const faultDelay = time.Second

// findings are all that an adapter knows of its own condition.
type findings struct {
	// attempted says that an attempt to load the service has ended, and err how the last one did.
	attempted bool
	err       error
	// unreachable is the Unreachable of the last offer.
	unreachable error
	// fault is a cause that the source's Health has had for faultDelay.
	fault  string
	notice string
}

func (f findings) condition() raw.Condition {
	const listed = "its tools are listed, but calls fail: "
	var outage string
	switch {
	case !f.attempted:
		outage = "it is still reading the service"
	case f.err != nil:
		outage = "cannot load the service: " + f.err.Error()
	case f.unreachable != nil:
		outage = listed + f.unreachable.Error()
	case f.fault != "":
		outage = listed + f.fault
	}
	return raw.Condition{Outage: hosting.Steady(outage), Notice: f.notice}
}

// note changes the findings and the manifest. It logs an outage when that begins, changes its cause or ends.
func (a *Adapter) note(change func(*findings)) {
	a.mu.Lock()
	before := a.findings
	change(&a.findings)
	now := a.findings
	was, is := before.condition(), now.condition()
	if is != was {
		a.backend.SetCondition(is)
	}
	a.mu.Unlock()

	switch {
	case is.Outage == was.Outage:
	case now.err != nil:
		a.logger.Warn("cannot load the service; will keep trying", "error", now.err)
	case is.Outage != "":
		a.logger.Warn("the service is not healthy; calls are still tried", "cause", is.Outage)
	case before.attempted:
		a.logger.Info("the service is healthy again")
	}
}

// followCondition takes up the source's health and the host's notices and secrets until ctx ends.
func (a *Adapter) followCondition(ctx context.Context, link hosting.Link) {
	var changed <-chan struct{}
	if a.source.Health != nil {
		changed = a.source.Health.Changed()
	}
	var hasLasted <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case secrets := <-link.Secrets:
			if err := a.source.Access.Rotate(secrets); err != nil {
				a.logger.Error("the rotated secrets are not in use", "error", err)
			}
		case notice := <-link.Notices:
			a.note(func(f *findings) { f.notice = notice })
		case <-changed:
			if hasLasted = time.After(faultDelay); a.source.Health.Cause() == "" {
				a.note(func(f *findings) { f.fault = "" })
			}
		case <-hasLasted:
			a.note(func(f *findings) { f.fault = a.source.Health.Cause() })
		}
	}
}
