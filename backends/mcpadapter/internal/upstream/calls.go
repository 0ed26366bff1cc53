package upstream

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// linger is how long a server may go on with a call that was given up.
const linger = time.Minute

// call is a client's request in flight to the server.
type call struct {
	// id is its progress token, and its key while it is held.
	id        string
	caller    identity
	cancel    context.CancelFunc
	events    chan *pb.Event
	questions chan *question

	// result and err are set before done is closed.
	done   chan struct{}
	result jsontext.Value
	err    error
}

type identity struct{ issuer, subject string }

// calls knows a session's calls, so that a message finds the one it belongs to.
type calls struct {
	mu     sync.Mutex
	closed bool
	flying map[string]*call
	// held calls wait for a client's answer. They stay here even if they end meanwhile.
	held map[string]*hold
	// asked holds the server's questions on their way from the tap to the SDK's handler.
	asked map[jsonrpc.ID]*question
	// gaveUp says when each caller last left a call unanswered.
	gaveUp map[identity]time.Time
}

func newCalls() *calls {
	return &calls{flying: map[string]*call{}, held: map[string]*hold{}, asked: map[jsonrpc.ID]*question{}, gaveUp: map[identity]time.Time{}}
}

// start adds a call and launches it, unless the session is closing.
func (cs *calls) start(c *call, launch func()) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if !cs.closed {
		cs.flying[c.id] = c
		launch()
	}
	return !cs.closed
}

func (cs *calls) finish(c *call, answered bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.flying, c.id)
	if !answered {
		maps.DeleteFunc(cs.gaveUp, func(_ identity, at time.Time) bool { return time.Since(at) > linger })
		cs.gaveUp[c.caller] = time.Now()
	}
}

func (cs *calls) close() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.closed = true
	for _, h := range cs.held {
		h.expiry.Stop()
	}
}

func (cs *calls) find(id string) *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.flying[id]
}

// sole returns the call that a message which names none must belong to, or nil.
// It never guesses: one caller must not be shown what was meant for another.
func (cs *calls) sole() *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var found *call
	for id, c := range cs.flying {
		if cs.held[id] == nil || len(cs.flying) == 1 {
			if found != nil {
				return nil
			}
			found = c
		}
	}
	if found == nil {
		return nil
	}
	for _, c := range cs.flying {
		if c.caller != found.caller {
			return nil
		}
	}
	for caller, at := range cs.gaveUp {
		if caller != found.caller && time.Since(at) < linger {
			return nil
		}
	}
	return found
}

// Survives reports whether a failure to list should spare the calls in flight.
// A server that does one thing at a time is not dead while it works, and
// without a session on the server there is nothing that a new one would mend.
func (s *Session) Survives(err error) bool {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	return len(s.calls.flying) > 0 && (errors.Is(err, context.DeadlineExceeded) || s.web != nil && s.modern())
}
