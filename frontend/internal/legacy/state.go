package legacy

import (
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// These are the fields of a session's state. Replicas of other releases read
// and write them too, and the scripts in store_redis.go spell some of them out.
const (
	levelField      = "level"
	closedField     = "closed"
	negotiatedField = "hello"
	// streamField holds the id of the session's newest stream. A state without it
	// either never had a stream, or was lost and has not been put back yet.
	streamField = "stream"
	// endedField holds the id of a stream that has closed. If a closing stream
	// cleared streamField instead, it could erase the id of its successor.
	endedField = "ended"
	// subscribedPrefix and a URI make the field for one subscription.
	subscribedPrefix = "sub:"
	// unsubscribedPrefix and a URI make a field that keeps a stream from putting
	// that subscription back. Such fields exist only while streamField is missing.
	unsubscribedPrefix = "unsub:"
)

// state is what a session has changed since it began.
type state map[string]string

func (s state) closed() bool { return s[closedField] != "" }

// streaming reports whether the session's newest stream is open, as far as the store knows.
func (s state) streaming() bool { return s[streamField] != "" && s[streamField] != s[endedField] }

// idle reports whether the state is kept for no open stream.
func (s state) idle() bool { return s.closed() || !s.streaming() }

func (s state) subscribed(uri string) bool { return s[subscribedPrefix+uri] != "" }

// uris returns what follows prefix in the names of the fields that start with it.
func (s state) uris(prefix string) (uris []string) {
	for name := range s {
		if uri, found := strings.CutPrefix(name, prefix); found {
			uris = append(uris, uri)
		}
	}
	return uris
}

// filter is what a session hears of: all lists, and the resources that it subscribed to.
func (s state) filter() wire.Filter {
	return wire.Filter{Tools: true, Prompts: true, Resources: true, URIs: s.uris(subscribedPrefix)}
}
