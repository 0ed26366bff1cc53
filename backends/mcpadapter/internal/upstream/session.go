package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// shortRequest bounds a request that the server needs no time for, and that a call waits for.
	shortRequest    = 3 * time.Second
	maxFailedChecks = 3
)

// session is a connection to the server, after its handshake.
type session struct {
	seat *seat
	// conn is set before connected is closed. A server may speak before that.
	conn      *rpc.Conn
	connected chan struct{}
	dialect   dialect
	greeting  greeting
	calls     *calls

	// retired ends when the session is to get no more requests. It is closed after its last call.
	retired context.Context
	retire  context.CancelFunc
	// inherited are the resources that the seat followed before this session.
	inherited []string
	// subscribed counts the seat's followed resources that the server has been asked about.
	subscribed counter
	// acknowledged receives when the server has acknowledged a subscriptions/listen.
	acknowledged chan struct{}
	// checking says that [session.checkLater] is under way.
	checking atomic.Bool
	// failedChecks counts the failures that [session.noteCheck] has seen in a row.
	failedChecks atomic.Int32
}

func newSession(seat *seat) *session {
	s := &session{seat: seat, connected: make(chan struct{}), calls: newCalls(seat.private), acknowledged: make(chan struct{}, 1)}
	s.retired, s.retire = context.WithCancel(context.Background())
	return s
}

func (s *session) usable() bool { return s.retired.Err() == nil && s.conn.Err() == nil }

// begin asks for what the server sends by itself.
func (s *session) begin(ctx context.Context) {
	if s.inherited = s.seat.followed.all(); s.dialect.modern {
		s.conn.Go(s.listen)
		return
	}
	s.conn.Stand(s.retired, s.relist, s.missed)
	if s.greeting.capabilities.has("logging") {
		ctx, cancel := context.WithTimeout(ctx, shortRequest)
		defer cancel()
		// The level is the session's, so each call filters for itself. A server that refuses keeps its own.
		_, _ = s.conn.Call(ctx, rpc.Request{Method: "logging/setLevel", Params: jsontext.Value(`{"level":"debug"}`), Repeatable: true})
	}
	s.conn.Go(s.subscribe)
}

// last returns once the session is closed: when ctx or its connection ends, or it is retired and has no calls.
func (s *session) last(ctx context.Context) {
	defer s.conn.Close()
	for retired, callEnded := s.retired.Done(), (<-chan struct{})(nil); ; retired = nil {
		select {
		case <-ctx.Done():
			return
		case <-s.conn.Done():
			return
		case <-retired:
		case <-callEnded:
		}
		if callEnded = s.calls.nextEnd(); s.calls.none() {
			return
		}
	}
}

// relist has the lists loaded again, which also finds out whether the server is still there.
func (s *session) relist() {
	if !s.seat.private {
		signal(s.seat.server.changed)
	}
}

// ask makes a request of the adapter's own. It retires a session whose server hangs.
func (s *session) ask(ctx context.Context, method string, p params) (jsontext.Value, error) {
	if s.dialect.modern {
		p.Meta = modernMeta(meta{}, ownCapabilities)
	}
	began := time.Now()
	result, err := s.conn.Call(ctx, rpc.Request{Method: method, Params: p, Repeatable: true})
	if _, refused := errors.AsType[*rpc.Error](err); err == nil || refused {
		s.calls.noteAnswer()
	}
	if !errors.Is(err, context.DeadlineExceeded) || time.Since(began) < s.seat.server.config.Patience/2 {
		return result, err
	}
	if s.calls.noteSilence(began) {
		return nil, ErrBusy
	}
	s.retire()
	return nil, err
}

// notTheSessions are the statuses that a new session would not mend, as they come from a proxy or concern credentials.
var notTheSessions = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// noteCheck takes the outcome of a request that any sound session passes, and retires one that keeps failing
// it. A server may go on answering for a session that has broken, as Python's SDK 1.9 does after a cancellation.
func (s *session) noteCheck(err error) {
	switch {
	case err == nil:
		s.failedChecks.Store(0)
	case errors.Is(err, rpc.ErrNotSent), errors.Is(err, ErrBusy), slices.Contains(notTheSessions, rpc.Status(err)):
	case s.failedChecks.Add(1) >= maxFailedChecks:
		s.retire()
	}
}

// ErrBusy is the error of a list that a server has not given because it does one thing at a time, and is working on a call.
var ErrBusy = errors.New("the server is busy with a call")

// checkLater finds out in the background whether a private session is still sound. For the shared one, loading the lists does.
func (s *session) checkLater() {
	if !s.seat.private || s.checking.Swap(true) {
		return
	}
	s.conn.Go(func(ctx context.Context) {
		defer s.checking.Store(false)
		for range maxFailedChecks {
			err := s.ping(ctx, s.seat.server.config.Patience)
			if s.noteCheck(err); err == nil || errors.Is(err, ErrBusy) || !s.usable() {
				return
			}
		}
	})
}

// ping returns nil for any answer from within the session, also that there is no such method.
func (s *session) ping(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, err := s.ask(ctx, "ping", params{})
	if _, answered := errors.AsType[*rpc.Error](err); answered && rpc.Status(err) == 0 || isMethodNotFound(err) {
		return nil
	}
	return err
}

// mayResend reports whether a request's error shows that it did not run, and that the session may be
// the cause. If the session is no more, it retires it, so that the second attempt opens a new one.
func (s *session) mayResend(ctx context.Context, err error) bool {
	status := rpc.Status(err)
	switch {
	case errors.Is(err, rpc.ErrNotSent):
		return !s.usable()
	case !s.conn.HasSession(), isMethodNotFound(err), status != http.StatusNotFound && status != http.StatusBadRequest:
		return false
	case !s.usable():
		return true
	}
	// A 404 says that the session is lost, and so does a 400 with many servers. But one
	// caller may draw either, and must not cost the others their state. A ping tells which it is,
	// if it is refused in the same way. One that gets no answer in time shows nothing.
	if pinged := rpc.Status(s.ping(ctx, shortRequest)); pinged == status || pinged == http.StatusBadRequest {
		s.retire()
		s.relist()
	}
	return !s.usable()
}

func isMethodNotFound(err error) bool {
	answer, answered := errors.AsType[*rpc.Error](err)
	return answered && answer.Code == rpc.CodeMethodNotFound
}

// heard acts on a request or notification of the server. c is the call on whose own stream it came, or nil.
func (s *session) heard(m rpc.Message, c *call) {
	if m.ID != nil {
		<-s.connected
		s.asked(m, c)
		return
	}
	switch m.Method {
	case "notifications/progress":
		s.progress(m.Params)
	case "notifications/message":
		s.log(m.Params, c)
	case "notifications/resources/updated":
		var updated params
		if json.Unmarshal(m.Params, &updated, rpc.Verbatim) == nil && updated.URI != "" {
			s.seat.server.config.Updated(updated.URI)
		}
	case "notifications/tools/list_changed", "notifications/prompts/list_changed", "notifications/resources/list_changed":
		s.relist()
	case "notifications/subscriptions/acknowledged":
		signal(s.acknowledged)
	case "notifications/cancelled":
		var cancelled rpc.Cancellation
		if json.Unmarshal(m.Params, &cancelled, rpc.Verbatim) == nil {
			s.calls.withdraw(string(cancelled.RequestID))
		}
	}
}

func (s *session) progress(encoded []byte) {
	var progress struct {
		Token    string  `json:"progressToken"`
		Progress float64 `json:"progress"`
		Total    float64 `json:"total"`
		Message  string  `json:"message"`
	}
	if json.Unmarshal(encoded, &progress, rpc.Verbatim) == nil {
		s.calls.find(progress.Token).send(&pb.Event{Kind: &pb.Event_Progress{
			Progress: &pb.Progress{Progress: progress.Progress, Total: progress.Total, Message: progress.Message},
		}})
	}
}

func (s *session) log(encoded []byte, c *call) {
	var log struct {
		Level  string         `json:"level"`
		Logger string         `json:"logger"`
		Data   jsontext.Value `json:"data"`
	}
	if json.Unmarshal(encoded, &log, rpc.Verbatim) != nil {
		return
	}
	if c == nil {
		c = s.calls.sole()
	}
	if c == nil {
		s.seat.server.config.Logger.Debug("the server logged", "level", log.Level, "logger", log.Logger, "data", string(log.Data))
	}
	level := pb.LogLevel(pb.LogLevel_value[logLevelPrefix+strings.ToUpper(log.Level)])
	c.send(&pb.Event{Kind: &pb.Event_Log{Log: &pb.Log{Level: level, Logger: log.Logger, Data: log.Data}}})
}
