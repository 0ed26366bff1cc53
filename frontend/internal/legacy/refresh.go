package legacy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The methods of this file keep a stream and its session's stored state in step.

// retryPause is how soon a stream reads the state again after Redis has failed.
const retryPause = 500 * time.Millisecond

var (
	errClosed   = errors.New("the session was closed")
	errReplaced = errors.New("the session has a newer stream")
)

// refresh reads the session's state, and watches what it asks for. Its error ends the stream.
func (st *stream) refresh(ctx context.Context) error {
	previous := st.known
	before, fields, err := st.attach(ctx)
	if st.stale = err != nil; st.stale {
		st.due.Reset(retryPause)
		return st.watch.Want(st.known.filter())
	}
	if err := st.verify(fields); err != nil {
		return err
	}
	st.known = fields
	st.scheduleCheck()
	filter := fields.filter()
	if err := st.watch.Want(filter); err != nil {
		return err
	}
	switch {
	case previous != nil && before[streamField] == "":
		// A subscription that was made while the state was lost did not wait for this stream.
		added := slices.DeleteFunc(slices.Clone(filter.URIs), previous.subscribed)
		return st.watch.Suspect(wire.Filter{URIs: added})
	case previous != nil || st.session.EndsWithStream:
		return nil
	case before[streamField] != "" || st.reopened:
		// The client was told of nothing that changed between its last stream and this one.
		return st.watch.Suspect(filter)
	default:
		// A client that opens its first stream has only just fetched the lists.
		return st.watch.Suspect(wire.Filter{URIs: filter.URIs})
	}
}

// attach names the stream in the store if the stream is new, and puts back what the
// stream knows if the store has lost it. It returns the state before and after that.
func (st *stream) attach(ctx context.Context) (before, after state, err error) {
	store, s, isNew := st.layer.Store, st.session, st.known == nil
	if before, err = store.load(ctx, s.ID); err != nil {
		return nil, nil, err
	}
	if !isNew && before[streamField] != "" {
		return before, before, st.renew(ctx)
	}
	known := state{streamField: st.id}
	maps.Copy(known, st.known)
	if err = store.attach(ctx, s.ID, s.lifetime(), known, isNew); err != nil {
		return nil, nil, err
	}
	if before.streaming() && before[streamField] != st.id {
		// If this fails, the older stream goes on until it next reads the state.
		_ = st.layer.tellStream(ctx, s, kindReload, nil)
	}
	after, err = store.load(ctx, s.ID)
	return before, after, err
}

// renew keeps the short-lived state of a session that ends with its stream from expiring.
func (st *stream) renew(ctx context.Context) error {
	if s := st.session; s.EndsWithStream {
		return st.layer.Store.renew(ctx, s.ID, s.lifetime())
	}
	return nil
}

// verify returns the reason why fields end this stream, or nil. A stream that ends
// for such a reason drops what it knows, so that it never puts that back.
func (st *stream) verify(fields state) (err error) {
	switch {
	case fields.closed():
		err = errClosed
	case fields[streamField] != st.id:
		err = errReplaced
	default:
		return nil
	}
	st.known = nil
	return err
}

// scheduleCheck arranges the next call of checkState. Redis does not say when it evicts a
// key, so a stream has to look. A stream that has nothing to put back or renew does not look.
func (st *stream) scheduleCheck() {
	st.due.Stop()
	if st.session.EndsWithStream || st.known[levelField] != "" || len(st.known.uris(subscribedPrefix)) > 0 {
		st.due.Reset(st.layer.checkInterval())
	}
}

// checkState makes sure that the store still names this stream, and refreshes if it does not.
func (st *stream) checkState(ctx context.Context) error {
	fields, err := st.layer.Store.load(ctx, st.session.ID, closedField, streamField)
	if st.stale || err != nil || fields.closed() || fields[streamField] != st.id || st.renew(ctx) != nil {
		return st.refresh(ctx)
	}
	st.scheduleCheck()
	return nil
}

// detach records in the store that the stream has closed. If that fails, changes to the
// session wait a moment for this stream in vain, until the session has a new one.
func (st *stream) detach(ctx context.Context) {
	l, s := st.layer, st.session
	var err error
	if s.EndsWithStream {
		err = l.Store.set(ctx, s.ID, s.lifetime(), closedField, "1")
	} else {
		fields, unread := l.Store.load(ctx, s.ID, streamField)
		// This is the last chance to put a lost state back for the session's next stream.
		if unread == nil && fields[streamField] == "" && st.known != nil {
			_, fields, _ = st.attach(ctx)
		}
		if fields[streamField] != st.id {
			return
		}
		err = l.Store.detach(ctx, s.ID, s.lifetime(), st.id)
	}
	if err == nil {
		_ = l.retire(ctx, s) // If this fails, the state still expires with the session.
	}
}
