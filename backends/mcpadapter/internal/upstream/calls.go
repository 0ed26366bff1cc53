package upstream

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// afterlife is how long a server may go on with a call that was given up.
	afterlife = time.Minute
	// A question that names no call waits for the calls that it may belong to, to see which does not end.
	// It waits less if they are all one caller's, since that caller gets it in any case.
	strangersPatience = 10 * time.Second
	oneCallerPatience = 500 * time.Millisecond
)

// calls knows a session's calls in flight, so that a message which names none finds the one it belongs to.
// It never guesses between callers: one must not be shown what was meant for another.
type calls struct {
	// private says that the session is one caller's.
	private bool
	// ended counts the calls that have ended.
	ended counter

	mu     sync.Mutex
	flying map[string]*call
	// silentSince is when the first of the adapter's own requests began that the server
	// has left unanswered. It is zero if the server has answered anything since.
	silentSince time.Time
	// gaveUp says when each caller last left a call on which the server may still be working.
	gaveUp map[caller]time.Time
	// questions holds a function that withdraws each of the server's open questions, by its id.
	questions map[string]context.CancelFunc
}

func newCalls(private bool) *calls {
	return &calls{private: private, flying: map[string]*call{}, gaveUp: map[caller]time.Time{}, questions: map[string]context.CancelFunc{}}
}

func (cs *calls) add(c *call) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.flying[c.token] = c
}

// remove takes note that a call has ended. answered says that the server is done with it.
func (cs *calls) remove(c *call, answered bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.flying, c.token)
	if c.answered = answered; answered {
		cs.silentSince = time.Time{}
	} else {
		maps.DeleteFunc(cs.gaveUp, func(_ caller, at time.Time) bool { return time.Since(at) > afterlife })
		cs.gaveUp[c.caller] = time.Now()
	}
	count, _ := cs.ended.get()
	cs.ended.raise(count + 1)
}

// nextEnd returns a channel that is closed when a call next ends.
func (cs *calls) nextEnd() <-chan struct{} {
	_, next := cs.ended.get()
	return next
}

func (cs *calls) find(token string) *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.flying[token]
}

// awaiting returns the call that waits for the result of a server's task, or nil.
func (cs *calls) awaiting(taskID string) *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.flying {
		if taskID != "" && c.taskID == taskID {
			return c
		}
	}
	return nil
}

// none reports whether no call is in flight.
func (cs *calls) none() bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.flying) == 0
}

// noteAnswer takes note that the server has answered one of the adapter's own requests.
func (cs *calls) noteAnswer() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.silentSince = time.Time{}
}

// noteSilence takes note that one of the adapter's own requests got no answer, and reports whether a call may be
// keeping the server busy. Only a call from before the silence counts, or steady traffic would excuse it for ever.
func (cs *calls) noteSilence(asked time.Time) (busy bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.silentSince = cmp.Or(cs.silentSince, asked)
	for _, c := range cs.flying {
		busy = busy || c.began.Before(cs.silentSince)
	}
	return busy
}

// suspects are the calls that a message may belong to, as of the moment when it came.
type suspects struct {
	calls []*call
	// gaveUp holds the callers whose abandoned calls it may belong to as well.
	gaveUp []caller
}

func (cs *calls) suspects() (found suspects) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for who, at := range cs.gaveUp {
		if time.Since(at) < afterlife {
			found.gaveUp = append(found.gaveUp, who)
		}
	}
	found.calls = slices.SortedFunc(maps.Values(cs.flying), func(a, b *call) int { return b.began.Compare(a.began) })
	return found
}

// sole returns the call that a message of this moment must belong to, or nil.
func (cs *calls) sole() *call {
	likeliest, certain, _ := cs.judge(cs.suspects())
	if certain || cs.private {
		return likeliest
	}
	return nil
}

// asker returns the call that asked a question, or nil. A call that has been answered since
// was not waiting for the question, so asker waits for that to leave only one.
func (cs *calls) asker(ctx context.Context, among suspects) *call {
	for began := time.Now(); ; {
		callEnded := cs.nextEnd()
		likeliest, certain, hopeless := cs.judge(among)
		patience := strangersPatience
		if likeliest != nil && (cs.private || likeliest.caller.verified) {
			patience = oneCallerPatience
		} else if !certain {
			likeliest = nil
		}
		if certain || hopeless {
			return likeliest
		}
		select {
		case <-callEnded:
		case <-time.After(time.Until(began.Add(patience))):
			return likeliest
		case <-ctx.Done():
			return nil
		}
	}
}

// judge returns the newest suspect that is still running, if all that have not been answered are one caller's.
// certain says that it is the only one, and hopeless that no suspect is running, or an abandoned call may be another caller's.
func (cs *calls) judge(among suspects) (likeliest *call, certain, hopeless bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var running, held []*call
	callers := map[caller]bool{}
	for _, who := range among.gaveUp {
		callers[who] = true
	}
	abandoned := len(callers)
	for _, c := range among.calls {
		switch {
		case c.answered:
			continue
		case cs.flying[c.token] == nil:
		case c.held.Load():
			held = append(held, c)
		default:
			running = append(running, c)
		}
		callers[c.caller] = true
	}
	// A call that waits for one answer seldom asks again, so it comes after its caller's other calls.
	if len(running) == 0 {
		running = held
	}
	if len(running) == 0 || len(callers) > 1 {
		return nil, false, len(running) == 0 || abandoned > 1
	}
	return running[0], len(running) == 1, false
}

// noteQuestion returns a context that ends when the server withdraws its question. forget must be called.
func (cs *calls) noteQuestion(ctx context.Context, id string) (_ context.Context, forget func()) {
	ctx, cancel := context.WithCancel(ctx)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.questions[id] = cancel
	return ctx, func() {
		cancel()
		cs.mu.Lock()
		defer cs.mu.Unlock()
		delete(cs.questions, id)
	}
}

func (cs *calls) withdraw(id string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cancel := cs.questions[id]; cancel != nil {
		cancel()
	}
}
