package kube

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"
)

const (
	eventsPerSecond = 20
	maxEventBytes   = 1000
	eventTimeout    = 10 * time.Second
	// retryPause is the time before an Event that could not be written is tried again.
	retryPause = 5 * time.Second
)

// Event is something that the owner of a Service is to learn.
type Event struct {
	Service         *Service
	Warning         bool
	Reason, Message string
	// Episode tells this one from an earlier one that said the same of the same version of the Service.
	Episode int
}

// Recorder writes Events at a bounded rate. Of each Service and reason only the latest waits. It is safe for concurrent use.
type Recorder struct {
	client *Client
	wake   chan struct{}

	mu      sync.Mutex
	waiting map[[2]string]Event
}

// NewRecorder returns a recorder, which must be run.
func NewRecorder(client *Client) *Recorder {
	return &Recorder{client: client, wake: make(chan struct{}, 1), waiting: map[[2]string]Event{}}
}

// Record does not wait. An event without a message takes back the one that waits.
func (r *Recorder) Record(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting[e.key()] = e; e.Message == "" {
		delete(r.waiting, e.key())
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (e Event) key() [2]string { return [2]string{e.Service.Backend(), e.Reason} }

// next returns a waiting event, and a warning if there is one.
func (r *Recorder) next() (e Event, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e = range r.waiting {
		if e.Warning {
			break
		}
	}
	return e, len(r.waiting) > 0
}

// done takes an event out, unless a later one has replaced it.
func (r *Recorder) done(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting[e.key()] == e {
		delete(r.waiting, e.key())
	}
}

// Run writes events until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	limiter, complaints := rate.NewLimiter(eventsPerSecond, eventsPerSecond), rate.Sometimes{Interval: time.Minute}
	for limiter.Wait(ctx) == nil {
		e, found := r.next()
		if !found {
			select {
			case <-ctx.Done():
			case <-r.wake:
			}
			continue
		}
		err := r.client.create(ctx, e)
		if err != nil && ctx.Err() == nil {
			complaints.Do(func() { slog.Warn("cannot write an Event on a Service", "backend", e.Service.Backend(), "error", err) })
		}
		// One that the API server refuses, as for a namespace that is going, must not hold up the others.
		if refused, ok := errors.AsType[*refusal](err); err == nil || ok && refused.Code < http.StatusTooManyRequests {
			r.done(e)
		} else {
			pause(ctx, retryPause)
		}
	}
}

// create writes an Event under a name that follows from what it says, so that all replicas together write it once.
func (c *Client) create(ctx context.Context, e Event) error {
	type reference struct {
		APIVersion string `json:"apiVersion,omitzero"`
		Kind       string `json:"kind,omitzero"`
		Namespace  string `json:"namespace"`
		Name       string `json:"name"`
		UID        string `json:"uid,omitzero"`
	}
	type source struct {
		Component string `json:"component"`
	}
	of, kind, now := e.Service.Metadata, "Normal", time.Now().UTC().Format(time.RFC3339)
	if e.Warning {
		kind = "Warning"
	}
	message := strings.ToValidUTF8(e.Message[:min(len(e.Message), maxEventBytes)], "")
	sum := sha256.Sum256(fmt.Appendln(nil, of.UID, of.Version, e.Episode, e.Reason, message))
	body, _ := json.Marshal(struct { // Its texts are valid.
		Metadata reference `json:"metadata"`
		About    reference `json:"involvedObject"`
		Type     string    `json:"type"`
		Reason   string    `json:"reason"`
		Message  string    `json:"message"`
		Source   source    `json:"source"`
		First    string    `json:"firstTimestamp"`
		Last     string    `json:"lastTimestamp"`
		Count    int       `json:"count"`
	}{
		reference{Namespace: of.Namespace, Name: fmt.Sprintf("%s.%x", of.Name, sum[:8])}, reference{"v1", "Service", of.Namespace, of.Name, of.UID},
		kind, e.Reason, message, source{"mcpfront"}, now, now, 1,
	})
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	answer, err := c.do(ctx, http.MethodPost, c.server.JoinPath("api/v1/namespaces", of.Namespace, "events"), body)
	if hasCode(err, http.StatusConflict) {
		return nil
	} else if err != nil {
		return err
	}
	return answer.Close()
}
