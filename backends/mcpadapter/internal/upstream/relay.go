package upstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// These bound the progress and log events that wait for a slow client. More are dropped.
	maxEvents     = 256
	maxEventBytes = 256 << 10

	codeHeaderMismatch = -32020
)

// call is a client's request in flight to the server. It outlasts its round while the client is asked a question.
type call struct {
	// token is its progress token.
	token   string
	caller  caller
	began   time.Time
	session *session
	// uri is the resource that it reads, if it does.
	uri string
	// taskID is that of the server's task whose result it waits for, if it does.
	taskID string
	// takesTask says that its result may be a task.
	takesTask bool
	// size is that of its arguments, which stay in memory for as long as an HTTP request is open.
	size    int
	pending *rpc.Pending
	// close cancels it if it is still in flight, and gives its seat back.
	close func()

	events     chan *pb.Event
	eventBytes atomic.Int64
	questions  chan *question
	// over is closed when the request has ended.
	over chan struct{}
	// held says that it waits for its next round.
	held atomic.Bool
	// answered says that the server is done with it. The mutex of the session's calls guards it.
	answered bool
}

// public returns an error whose text the client may see.
func public(format string, args ...any) error {
	return &raw.PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: fmt.Errorf(format, args...)}
}

// start sends a request, and waits for the end of its first round. It also returns the session that it used, or nil.
func (s *Server) start(ctx context.Context, round *pb.Call, request Request) ([]byte, *session, error) {
	if err := declinedSignIn(round); err != nil {
		return nil, nil, err
	}
	from := senderOf(round)
	c := &call{
		token: rand.Text(), caller: callerOf(round, from.Header), uri: request.URI, size: len(request.Arguments), takesTask: request.TakesTask,
		events: make(chan *pb.Event, maxEvents), questions: make(chan *question), over: make(chan struct{}),
	}
	if request.Method == "tasks/result" {
		c.taskID = request.taskID
	}
	seat, giveBack, err := s.take(c.caller, from)
	if err != nil {
		return nil, nil, err
	}
	var encoded rpc.Request
	if c.session, err = seat.session(ctx); err == nil {
		if !seat.private && !c.session.dialect.sessionless && source.IsPersonal(round) {
			// The server has just been replaced by one with sessions, which take knows by now.
			return s.start(ctx, round, request)
		}
		encoded, err = c.session.encode(ctx, round, request, from, c.token)
	}
	if err != nil {
		giveBack()
		return nil, nil, err
	}
	encoded.Budget = raw.Hold(ctx).Budget()
	encoded.Heard = func(m rpc.Message) { c.session.heard(m, c) }
	encoded.Ended = func(answered bool) {
		c.session.calls.remove(c, answered)
		close(c.over)
	}
	c.began = time.Now()
	c.session.calls.add(c)
	c.pending = c.session.conn.Start(encoded)
	c.close = sync.OnceFunc(func() {
		c.pending.Close()
		giveBack()
	})
	result, err := c.await(ctx, round)
	return result, c.session, err
}

// send drops an event that has no call, or whose client is too far behind.
func (c *call) send(event *pb.Event) {
	if c == nil || c.eventBytes.Load() > maxEventBytes {
		return
	}
	select {
	case c.events <- event:
		c.eventBytes.Add(int64(proto.Size(event)))
	default:
	}
}

func (c *call) pass(ctx context.Context, event *pb.Event) {
	c.eventBytes.Add(-int64(proto.Size(event)))
	raw.Send(ctx, event)
}

// await passes on a call's events until it ends or asks a question.
func (c *call) await(ctx context.Context, round *pb.Call) ([]byte, error) {
	for {
		select {
		case event := <-c.events:
			c.pass(ctx, event)
		case q := <-c.questions:
			if q.from = senderOf(round); !q.suits(capabilitiesOf(round)) {
				q.reply(nil, &rpc.Error{Code: rpc.CodeInvalidRequest, Message: "the client does not support " + q.Method + " of this kind"})
				continue
			}
			c.flush(ctx)
			if outcome := c.session.seat.server.questions.hold(ctx, c, q); outcome != nil {
				return nil, outcome
			}
			q.reply(nil, errTooMany)
		case <-c.pending.Done():
			defer c.close()
			c.flush(ctx)
			return c.result(ctx, round)
		case <-ctx.Done():
			c.close()
			c.session.checkLater()
			return nil, ctx.Err()
		}
	}
}

// flush passes on the events that came before the end of the round.
func (c *call) flush(ctx context.Context) {
	for range len(c.events) {
		c.pass(ctx, <-c.events)
	}
}

func (c *call) result(ctx context.Context, round *pb.Call) ([]byte, error) {
	result, err := c.pending.Result()
	answer, answered := errors.AsType[*rpc.Error](err)
	switch {
	case answered && answer.Code == codeSignIn:
		return nil, askToSignIn(answer, capabilitiesOf(round))
	case answered && answer.Code == codeHeaderMismatch, errors.Is(err, rpc.ErrNotSent), errors.Is(err, rpc.ErrLost),
		rpc.Status(err) >= http.StatusInternalServerError:
		// The server may have changed or gone, or the session may have broken.
		c.session.relist()
		c.session.checkLater()
	}
	if err != nil {
		return nil, err
	}
	if err := checkComplete(result, c.takesTask); err != nil {
		return nil, err
	}
	if c.pending.MoveRoom(raw.Hold(ctx)); c.uri != "" {
		c.session.follow(ctx, c.uri)
	}
	return result, nil
}

// checkComplete returns nil for a result that is final or an expected task, and a [raw.Outcome] for one that asks for input.
func checkComplete(result jsontext.Value, takesTask bool) error {
	var head struct {
		Type     string         `json:"resultType"`
		Requests jsontext.Value `json:"inputRequests"`
		State    string         `json:"requestState"`
	}
	if err := json.Unmarshal(result, &head, rpc.Verbatim); err != nil {
		return fmt.Errorf("%w: its result is malformed: %w", rpc.ErrLost, err)
	}
	switch {
	case head.Type == "", head.Type == "complete", head.Type == "task" && takesTask:
		return nil
	case head.Type == "input_required":
		if head.Requests.Kind() != '{' {
			head.Requests = nil
		}
		return inputRequired(head.Requests, []byte(serverState+head.State))
	default:
		return fmt.Errorf("%w: its result has the unknown type %q", rpc.ErrLost, head.Type)
	}
}

func inputRequired(requests jsontext.Value, state []byte) error {
	return &raw.Outcome{Event: &pb.Event{Kind: &pb.Event_InputRequired{InputRequired: &pb.InputRequired{Requests: requests, State: state}}}}
}
