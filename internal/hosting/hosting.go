// Package hosting joins backends to the code that runs them in the same process. Through it a frontend calls
// an embedded backend directly, and the command follows its adapters and adds to a frontend's status.
// All of this travels in contexts and optional interfaces, so that none of it is part of the public packages.
package hosting

import (
	"context"
	"regexp"
	"time"
)

// Link joins an adapter, or a backend's instance, to the code that runs it. Every field may be unset.
type Link struct {
	// LoadTimeout is how long an adapter's first reading of its service may take, if that is longer than usual.
	LoadTimeout time.Duration
	// Loaded is called after each attempt of an adapter to read its service.
	Loaded func(error)
	// Registered is called after each attempt of an instance to register. A
	// success means that the frontend lists all that the instance has to offer.
	Registered func(error)
	// Notices carries a sentence that an adapter shows on the status page, in place
	// of the one before. An empty one shows nothing.
	Notices <-chan string
	// Secrets carries new values for an adapter's secrets, after a file that holds one was rotated.
	Secrets <-chan Secrets
	// RegisterToken returns the token with which an instance registers now, in place of the one that it started with.
	RegisterToken func() string

	// Tenancy is the zero value for an adapter that the operator has set up.
	Tenancy Tenancy
	// Offered is called when an adapter has read its service, with the number of its tools and a sentence for each option that names nothing.
	Offered func(tools int, unused []string)
	// Refused is called after each registration, with the reason for each entry that the frontend does not publish.
	// If the backend cannot be served at all, it is called with that error.
	Refused func(reasons []string)
	// Remarks carries what a backend without offers shows on the status page, in place of all before.
	Remarks <-chan []Remark
}

// Tenancy is for an adapter whose service has brought its own settings. The adapter applies them
// itself, so that no frontend needs an entry for it, which would also give its names precedence.
type Tenancy struct {
	// Prefix goes before the names of its tools and prompts.
	Prefix string
	// Scopes are needed for all that it offers.
	Scopes  []string
	Timeout time.Duration
	// Within, if set, has the operator's patterns of what may be published. They see no name that a rename has given.
	Within []string
	// OwnHost sends a REST API's calls to the host of its document, whatever host that names.
	OwnHost bool
}

// Remark is a sentence about something that is not published.
type Remark struct{ Subject, Text string }

// Secrets are those of an adapter's options that can change while it runs. The headers keep their names.
type Secrets struct {
	Headers, ListHeaders     map[string]string
	ClientSecret, PrivateKey string
}

type key struct{}

// With returns a context for an adapter's Run or a backend's Serve.
func With(ctx context.Context, link Link) context.Context { return context.WithValue(ctx, key{}, link) }

// From returns the link of a context. Of its functions, only RegisterToken may be nil.
func From(ctx context.Context) Link {
	link, _ := ctx.Value(key{}).(Link)
	if link.Loaded == nil {
		link.Loaded = func(error) {}
	}
	if link.Registered == nil {
		link.Registered = func(error) {}
	}
	if link.Offered == nil {
		link.Offered = func(int, []string) {}
	}
	if link.Refused == nil {
		link.Refused = func([]string) {}
	}
	return link
}

// Group is an embedded backend that does not register itself, but runs other backends.
type Group interface {
	// MembersJoined is closed once those have registered. The frontend's readiness waits for it.
	MembersJoined() <-chan struct{}
}

type warningsKey struct{}

// WithWarnings returns a context for a frontend's Run or Serve. The frontend calls warnings each time
// that its status is read, and shows what that returns before its own warnings. Readiness ignores them.
func WithWarnings(ctx context.Context, warnings func() []string) context.Context {
	return context.WithValue(ctx, warningsKey{}, warnings)
}

// Warnings returns the function that was given to [WithWarnings], or else one that returns nothing.
func Warnings(ctx context.Context) func() []string {
	if warnings, ok := ctx.Value(warningsKey{}).(func() []string); ok {
		return warnings
	}
	return func() []string { return nil }
}

var localPort = regexp.MustCompile(`\S+:\d+->`)

// Steady leaves out the part of a network error that differs with each attempt, and would make one outage look like many.
func Steady(cause string) string { return localPort.ReplaceAllString(cause, "") }
