package conns_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestBackendServedTwiceTellsBothFleetsOfEveryChange(t *testing.T) {
	t.Parallel()
	b := newBackend()
	embedding, other := fronttest.Start(t, frontend.Config{}, b), fronttest.Start(t, frontend.Config{})
	leave := other.Join(b)
	other.WaitTools("write")
	var uris []string
	for i := range 20 {
		uris = append(uris, fmt.Sprint("work://", i))
	}
	filter := `"promptsListChanged":true,"resourcesListChanged":true,"resourceSubscriptions":["` + strings.Join(uris, `","`) + `"]`
	first, _ := embedding.Listen(filter)
	second, _ := other.Listen(filter)
	for _, uri := range uris {
		b.NotifyResource(t.Context(), uri)
		first.Hear(updated, uri)
		second.Hear(updated, uri)
	}
	b.NotifyResourceList()
	first.Hear("notifications/resources/list_changed", "")
	second.Hear("notifications/resources/list_changed", "")
	b.AddPrompt(backends.Prompt{Name: "later"}, func(context.Context, map[string]string) ([]backends.Message, error) { return nil, nil })
	first.Hear("notifications/prompts/list_changed", "")
	second.Hear("notifications/prompts/list_changed", "")

	leave()
	b.NotifyResource(t.Context(), uris[0])
	first.Hear(updated, uris[0])
}

// listenAtNewFleet starts a frontend in which another instance of the backend already owns the URI.
func listenAtNewFleet(t *testing.T, uri string) (*fronttest.Replica, *fronttest.Response) {
	t.Helper()
	r := fronttest.Start(t, frontend.Config{}, newBackend())
	listener, _ := r.Listen(fmt.Sprintf(`"resourceSubscriptions":[%q]`, uri))
	return r, listener
}

func TestChangeMadeBeforeServingReachesBothFleets(t *testing.T) {
	t.Parallel()
	b := newBackend()
	b.NotifyResource(t.Context(), "work://early")
	for range 2 {
		r, listener := listenAtNewFleet(t, "work://early")
		r.Join(b)
		listener.Hear(updated, "work://early")
	}
}

func TestChangeThatAnInstanceCouldNotPublishGoesToItsSuccessor(t *testing.T) {
	t.Parallel()
	for name, overlap := range map[string]bool{"started afterwards": false, "already running": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBackend()
			r, listener := listenAtNewFleet(t, "work://kept")
			between := startRelay(t, r.Registry)
			between.swallowAll()
			stop := serve(t, b, backends.Config{Register: []string{between.address}})
			fronttest.Await(t, func() string { return fmt.Sprint(between.accepted.Load() > 0) }, "true")
			b.NotifyResource(t.Context(), "work://kept")
			if overlap {
				r.Join(b)
				stop()
			} else {
				stop()
				r.Join(b)
			}
			listener.Hear(updated, "work://kept")
		})
	}
}
