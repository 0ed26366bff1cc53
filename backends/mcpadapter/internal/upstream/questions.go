package upstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// A server from before 2026-07-28 asks its questions in the middle of a call. That call is
// held open here while the client's round ends with the question, and its next round brings the answer.
const (
	methodElicit = "elicitation/create"
	methodSample = "sampling/createMessage"

	// heldState starts the state of a call that is held here.
	heldState    = "held:"
	holdTimeout  = 10 * time.Minute
	maxQuestions = 1024
)

// question is a server's request to its client, in the form of an entry of inputRequests.
type question struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params,omitzero"`

	// reply sends the server a result or a refusal. Only its first call counts.
	reply func(jsontext.Value, *rpc.Error)
	// from is on whose behalf it does that. It is zero until the question has reached a call.
	from rpc.Sender
}

func (q *question) suits(client clientCapabilities) bool {
	if q.Method == methodSample {
		return client.Sampling != nil
	}
	var asked struct {
		Mode string `json:"mode"`
	}
	_ = json.Unmarshal(q.Params, &asked, rpc.Verbatim) // Without a mode, it is a form.
	return client.canElicit(asked.Mode == "url")
}

// asked handles a request of the server. c is the call on whose own stream it came, or nil.
func (s *session) asked(m rpc.Message, c *call) {
	all := &s.seat.server.questions
	switch {
	case m.Method == "ping":
		s.conn.Reply(m.ID, jsontext.Value("{}"), nil)
		return
	case m.Method != methodElicit && m.Method != methodSample:
		s.conn.Reply(m.ID, nil, &rpc.Error{Code: rpc.CodeMethodNotFound, Message: "the client does not support this method"})
		return
	case !all.admit(len(m.Params)):
		s.conn.Reply(m.ID, nil, errTooMany)
		return
	}
	open, forget := s.calls.noteQuestion(s.seat.life, string(m.ID))
	var once sync.Once
	q := &question{Method: m.Method, Params: m.Params}
	q.reply = func(result jsontext.Value, refusal *rpc.Error) {
		once.Do(func() {
			if open.Err() == nil {
				s.conn.ReplyAs(q.from, m.ID, result, refusal)
			}
			forget()
			all.release(len(m.Params))
		})
	}
	var among suspects
	c = cmp.Or(s.calls.awaiting(relatedTask(m.Params)), c)
	if c == nil {
		among = s.calls.suspects()
	}
	if !s.conn.Go(func(context.Context) { q.deliver(open, c, s.calls, among) }) {
		q.reply(nil, errCallEnded)
	}
}

var (
	errTooMany   = &rpc.Error{Code: rpc.CodeInternalError, Message: "too many questions are waiting for an answer; try again later"}
	errCallEnded = &rpc.Error{Code: rpc.CodeInternalError, Message: "the call has ended"}
	errNoAsker   = &rpc.Error{Code: rpc.CodeInternalError, Message: "mcpfront cannot tell which call this request belongs to; " +
		"try again when no other call is running, or ask the operator for sessions: per_caller"}
)

// deliver hands the question to its call. If c is nil, it first finds out which that is.
func (q *question) deliver(ctx context.Context, c *call, calls *calls, among suspects) {
	for named := c != nil; ; {
		if !named {
			c = calls.asker(ctx, among)
		}
		if c == nil {
			q.reply(nil, errNoAsker)
			return
		}
		select {
		case c.questions <- q:
			return
		case <-c.over:
			if !named {
				continue // It was not this call's, but may be another of the same caller's.
			}
		case <-ctx.Done():
		}
		q.reply(nil, errCallEnded)
		return
	}
}

// questions holds the open questions of all sessions with a server, within limits.
type questions struct {
	maxBytes int

	mu           sync.Mutex
	count, bytes int
	held         map[string]*heldCall
}

// heldCall is a call that waits for its next round.
type heldCall struct {
	*call
	question *question
	expiry   *time.Timer
}

func (qs *questions) admit(size int) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	fits := qs.count < maxQuestions && qs.bytes+size <= qs.maxBytes
	if fits {
		qs.count, qs.bytes = qs.count+1, qs.bytes+size
	}
	return fits
}

func (qs *questions) release(size int) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.count, qs.bytes = qs.count-1, qs.bytes-size
}

// hold keeps a call for its next round, and returns the outcome of this one, or nil if there is no room for the call.
// Each question gets an id of its own, so that the answer to one cannot be sent again for the next.
func (qs *questions) hold(ctx context.Context, c *call, q *question) error {
	id := rand.Text()
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if !qs.hasRoom(c) {
		return nil
	}
	c.held.Store(true)
	qs.held[id] = &heldCall{call: c, question: q, expiry: time.AfterFunc(holdTimeout, func() { qs.drop(id) })}
	return q.outcome(ctx, id)
}

// hasRoom reports whether another call can be held. One caller may use a quarter of each limit. It needs mu.
func (qs *questions) hasRoom(c *call) bool {
	all, own, ownCount := c.size, 0, 0
	for _, h := range qs.held {
		if all += h.size; h.caller == c.caller {
			own, ownCount = own+h.size+len(h.question.Params), ownCount+1
		}
	}
	return all <= qs.maxBytes && own < qs.maxBytes/4 && ownCount < maxQuestions/4
}

func (q *question) outcome(ctx context.Context, id string) error {
	requests, _ := json.Marshal(map[string]*question{q.Method: q}, rpc.Verbatim) // It was decoded from JSON.
	return inputRequired(requests, contract.HoldState([]byte(heldState+id), raw.InstanceID(ctx)))
}

// take returns a held call once, and after that nil.
func (qs *questions) take(id string) *heldCall {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	h := qs.held[id]
	if h != nil {
		delete(qs.held, id)
		h.expiry.Stop()
		h.held.Store(false)
	}
	return h
}

func (qs *questions) drop(id string) {
	if h := qs.take(id); h != nil {
		h.question.reply(nil, &rpc.Error{Code: rpc.CodeInternalError, Message: "the client did not answer"})
		h.close()
	}
}

func (qs *questions) dropAll() {
	qs.mu.Lock()
	ids := slices.Collect(maps.Keys(qs.held))
	qs.mu.Unlock()
	for _, id := range ids {
		qs.drop(id)
	}
}

// heldID returns the id under which the call that a round continues is held, if it continues one.
func heldID(round *pb.Call) (id string, isHeld bool) {
	state, _ := contract.SplitState(round.GetState())
	return strings.CutPrefix(string(state), heldState)
}

// taskOf returns the id of the server's task whose question a round answers, or is empty.
func (qs *questions) taskOf(round *pb.Call) string {
	id, isHeld := heldID(round)
	if !isHeld {
		return ""
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if h := qs.held[id]; h != nil {
		return h.taskID
	}
	return ""
}

// resume gives the server the answer that a round brings, and returns the call that was held for it.
// It returns neither a call nor an error if the round continues no held call.
func (qs *questions) resume(ctx context.Context, round *pb.Call) (*call, error) {
	id, isHeld := heldID(round)
	if !isHeld {
		return nil, nil
	}
	var answers meta
	_ = json.Unmarshal(round.GetInputResponses(), &answers, rpc.Verbatim) // Absent answers are no answers.
	qs.mu.Lock()
	h := qs.held[id]
	qs.mu.Unlock()
	if h != nil && answers[h.question.Method] == nil {
		return nil, h.question.outcome(ctx, id)
	}
	if h = qs.take(id); h == nil {
		return nil, public("the question was answered already or has expired, or the instance that asked it has stopped; " +
			"the call may have run in part, so check that before you make the call again")
	}
	if h.question.from = senderOf(round); h.session.seat.private {
		h.session.seat.sender.Store(new(h.question.from))
	}
	h.question.reply(answers[h.question.Method], nil)
	return h.call, nil
}
