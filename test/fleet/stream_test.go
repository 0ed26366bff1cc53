package fleet_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	updated      = "notifications/resources/updated"
	toolsChanged = "notifications/tools/list_changed"
)

// listener is an acknowledged subscriptions/listen stream.
type listener struct {
	t      *testing.T
	body   io.Closer
	events chan message
}

// listen asks for changes of the tool list, and of uris.
func (c client) listen(t *testing.T, uris ...string) *listener {
	t.Helper()
	body, err := c.openStream(t.Context(), uris...)
	check(t, err)
	return newListener(t, body)
}

// newListener reads a stream until the test ends, and waits for its acknowledgement.
func newListener(t *testing.T, body io.ReadCloser) *listener {
	t.Helper()
	l := &listener{t: t, body: body, events: make(chan message, 16)}
	go func() {
		defer close(l.events)
		for m := range messages(body) {
			select {
			case l.events <- m:
			case <-t.Context().Done():
				return
			}
		}
	}()
	if first := receive(t, l.events); first.Method != "notifications/subscriptions/acknowledged" {
		t.Fatalf("the stream opens with %+v (error: %+v)", first, first.Error)
	}
	return l
}

func (c client) openStream(ctx context.Context, uris ...string) (io.ReadCloser, error) {
	filter := object{"toolsListChanged": true, "resourceSubscriptions": uris}
	response, err := c.post(ctx, "subscriptions/listen", object{"notifications": filter})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// hear skips other messages until one has this method and URI.
func (l *listener) hear(method, uri string) {
	l.t.Helper()
	for {
		m := receive(l.t, l.events)
		if m.Method == method && m.Params.URI == uri {
			return
		}
		if m.Method == "" {
			l.t.Fatalf("the stream ended before %s %s", method, uri)
		}
	}
}

// end waits for the stream to end, and returns its final result, if it had one.
func (l *listener) end() *result {
	l.t.Helper()
	for {
		if m := receive(l.t, l.events); m.Method == "" {
			return m.Result
		}
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(testenv.Patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
