package legacy

import "time"

// localCallID is the id of every call that runs on the replica of its stream.
const localCallID = "local"

// owedResponses holds the running calls whose responses an HTTP+SSE stream is to carry.
type owedResponses struct {
	// heard maps the id of a call to when its replica last said that it is running.
	heard map[string]time.Time
	// unnamed counts the calls on replicas of bus version 1. They have no id, and send no reminders.
	unnamed int
	// local counts the calls on the stream's own replica. They write to the client themselves.
	local int
}

// pending reports whether any response is owed.
func (o *owedResponses) pending() bool { return o.local > 0 || o.overBus() }

// overBus reports whether a response is owed that a gap of the bus could swallow.
func (o *owedResponses) overBus() bool { return o.unnamed > 0 || len(o.heard) > 0 }

func (o *owedResponses) begin(id string) {
	switch id {
	case "":
		o.unnamed++
	case localCallID:
		o.local++
	default:
		if o.heard == nil {
			o.heard = map[string]time.Time{}
		}
		o.heard[id] = time.Now()
	}
}

func (o *owedResponses) finish(id string) {
	switch id {
	case "":
		o.unnamed = max(o.unnamed-1, 0)
	case localCallID:
		o.local = max(o.local-1, 0)
	default:
		delete(o.heard, id)
	}
}

// silentSince reports whether some call has not been heard of since limit.
func (o *owedResponses) silentSince(limit time.Time) bool {
	for _, at := range o.heard {
		if at.Before(limit) {
			return true
		}
	}
	return false
}
