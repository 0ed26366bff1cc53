package legacy

import "time"

// owedResponses holds the running calls whose responses an HTTP+SSE stream is to carry.
type owedResponses struct {
	// heard maps the id of a call to when its replica last said that it is running.
	heard map[string]time.Time
	// unnamed counts the calls that run on the stream's own replica, or on one of
	// bus version 1. They have no id, and send no reminders.
	unnamed int
}

// pending reports whether any response is owed.
func (o *owedResponses) pending() bool { return o.unnamed > 0 || len(o.heard) > 0 }

func (o *owedResponses) begin(id string) {
	if id == "" {
		o.unnamed++
		return
	}
	if o.heard == nil {
		o.heard = map[string]time.Time{}
	}
	o.heard[id] = time.Now()
}

func (o *owedResponses) finish(id string) {
	if id == "" {
		o.unnamed = max(o.unnamed-1, 0)
	}
	delete(o.heard, id)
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
