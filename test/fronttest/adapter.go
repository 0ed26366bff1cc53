package fronttest

import (
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/budget"
)

// Adapted is an adapter behind a frontend.
type Adapted struct {
	// Session has no capabilities and sends no headers. It is nil if the config has tokens.
	*Session
	Replica *Replica
	// Stop ends the adapter, and returns once it has.
	Stop func()

	adapter *adapter.Adapter
}

// Adapt runs an adapter, and calls [Start] with it once it has tried to load its service.
func Adapt(t testing.TB, adapted *adapter.Adapter, config frontend.Config) *Adapted {
	t.Helper()
	a := &Adapted{Stop: Run(t, adapted.Run), adapter: adapted}
	<-adapted.Loaded()
	a.Replica = Start(t, config, adapted.Backend())
	if len(config.Auth.Tokens) == 0 {
		a.Session = a.Replica.Connect(nil)
	}
	return a
}

// Skipped returns the manifest's omissions, one "name: reason" on each line.
func (a *Adapted) Skipped() string {
	var lines []string
	for _, omission := range a.adapter.Backend().Manifest().GetSkipped() {
		lines = append(lines, omission.GetName()+": "+omission.GetReason())
	}
	return strings.Join(lines, "\n")
}

// Echo is an HTTP API that answers with the request as it would stand on the wire.
func Echo(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	w.Header().Set("Content-Type", "text/plain")
	_, _ = w.Write(dump)
}

// WantRoomTaken checks that the large answer of a call needs room in the adapter,
// that a small one does not, and that both give their room back.
func (a *Adapted) WantRoomTaken(tool, smallArguments, largeArguments string) {
	r := a.Replica
	r.T.Helper()
	release := r.Crowd(budget.Adapted)
	r.Call(tool, largeArguments).Has("max_bytes_in_flight")
	r.Call(tool, smallArguments).Succeeded()
	release()
	r.Call(tool, largeArguments).Succeeded()
	r.WaitBytes(0, 0)
}

// Health returns what the status page says of the adapter's instance: its health, and any cause.
func (a *Adapted) Health() string {
	instance := a.Replica.Status().Backends[0].Instances[0]
	return instance.Health + " " + instance.Cause
}
