package frontend

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/observe"
	"github.com/mcpfront/mcpfront/internal/status"
)

// AdminHandler serves /healthz, /readyz, /metrics, the status page at / and its
// data at /status.json. It has no authentication, and shows the whole catalog.
func (f *Frontend) AdminHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		phase, cause := f.phase()
		if phase != "ready" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		if cause != nil {
			phase += ": " + cause.Error()
		}
		_, _ = fmt.Fprintln(w, phase)
	})
	if f.config.Metrics != nil {
		mux.Handle("GET /metrics", f.config.Metrics)
	}
	page := status.Handler(f.Status)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if refusal := f.site.CheckHost(r); refusal != nil {
			http.Error(w, refusal.Message, refusal.Status)
			return
		}
		page.ServeHTTP(w, r)
	})
	return mux
}

// Status returns what the status page shows. Its fields are those of /status.json.
func (f *Frontend) Status() status.Report {
	snapshot := f.live.Catalog()
	phase, cause := f.phase()
	report := status.Report{
		Name: f.config.Name, Version: f.config.Version, Started: f.created, State: phase,
		Listeners: f.listens.Count(), Redis: f.redisState(), Backends: f.backends(),
		Views: snapshot.Views(f.site.Path()), Refused: f.registry.Refusals(), Warnings: snapshot.Warnings(f.config.PageSize),
	}
	report.SizeWarnings, report.Search = snapshot.SizeWarnings(f.config.PageSize), snapshot.View("").Searching()
	if hostWarnings := f.hostWarnings.Load(); hostWarnings != nil {
		report.Warnings = slices.Concat((*hostWarnings)(), report.Warnings)
	}
	if cause != nil {
		report.Warnings = append(report.Warnings, cause.Error())
	}
	offers, omitted := snapshot.Offers(), snapshot.Omitted()
	for i := range report.Backends {
		backend := &report.Backends[i]
		backend.Offers, backend.Omitted = offers[backend.Name], omitted[backend.Name]
	}
	door := f.live.Current().Door
	if scopes := snapshot.View("").Scopes(); len(scopes) > 0 && !door.Enabled() {
		report.Warnings = append(report.Warnings,
			"over HTTP nobody can use what needs a scope ("+strings.Join(scopes, ", ")+"), since no tokens or issuer are set (auth)")
	}
	for _, mistake := range snapshot.Mistakes() {
		if mistake.Doubt != catalog.IfAwaited {
			report.Warnings = append(report.Warnings, mistake.Text)
		}
		if mistake.Doubt != catalog.Certain {
			report.OfAbsent = append(report.OfAbsent, mistake.Text)
		}
	}
	report.Issuers = door.Issuers.Report()
	report.Warnings = slices.Concat(report.Warnings, f.issuerWarnings(door), f.splitState(), f.forwardingWarnings(), f.callerWarnings(len(report.Issuers)))
	return report
}

// splitState names the backends that keep state for each caller, and run in every replica of a fleet.
func (f *Frontend) splitState() (warnings []string) {
	now, inProcess := f.live.Current(), func(i *instances.Instance) bool { return i.InProcess }
	for _, tool := range now.Catalog.View("").Entries(catalog.Tool) {
		if f.redis != nil && tool.CallerAffinity && len(tool.Digests) > 0 &&
			slices.ContainsFunc(now.Routes[tool.Backend].ByDigest[tool.Digests[0]], inProcess) {
			warnings = append(warnings, fmt.Sprintf(
				`backend %q runs inside each replica, so a caller has a separate session in each; run it with "mcpfront adapt"`, tool.Backend))
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// redisState is nil for a single replica. Redis counts as connected only while commands work and the bus receives.
func (f *Frontend) redisState() *status.Redis {
	state := f.registry.Redis()
	if state != nil && state.Connected {
		state.Connected = f.redisProbe.Up()
		if err := f.bus.Err(); err != nil {
			state.Connected, state.Error = false, err.Error()
		}
	}
	return state
}

func (f *Frontend) state() observe.State {
	state := observe.State{
		Backends: f.backends(), Redis: f.redisState(), Entries: map[string]int{}, Listeners: f.listens.Count(), Bytes: f.budget.Used(),
		Totals: observe.Totals{Published: f.changes.Published(), Delivered: f.listens.Delivered(), Merged: f.hub.Merged()},
	}
	for kind := range catalog.Prefix {
		state.Entries[kind.String()] = f.live.Catalog().Count(kind)
	}
	if f.bus != nil {
		state.Reconnects = f.bus.Reconnects()
	}
	return state
}

// backends returns the registry's backends, with their numbers of tasks.
func (f *Frontend) backends() []status.Backend {
	backends, unfinished := f.registry.Backends(), f.tasks.Unfinished()
	for i := range backends {
		if count, hasTasks := unfinished[backends[i].Name]; hasTasks {
			backends[i].Tasks = &count
		}
	}
	return backends
}
