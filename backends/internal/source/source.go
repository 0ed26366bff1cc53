// Package source holds the part of package adapter that is not public: what a
// service offers, how it is loaded again and again, and how the operator's choices apply to it.
package source

import (
	"cmp"
	"context"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// DefaultRefresh is how often a service is asked again for its offer.
	DefaultRefresh = 30 * time.Second
	// LoadTimeout bounds one such question.
	LoadTimeout = 30 * time.Second
)

// Source is an adapter's view of its service.
type Source struct {
	// Watch calls publish each time it has loaded the offer, which it then no
	// longer touches. It returns an error when the service is lost, and is called
	// again after a pause. Meanwhile the last offer stays listed.
	Watch func(ctx context.Context, publish func(Offer)) error
	// Close, if set, is called once after the last Watch.
	Close func()
	// HasResources says that such a service can have resources.
	HasResources bool
}

// Offer is all that a service has, before the operator's choices.
type Offer struct {
	Tools  []Tool
	Others []Other
	// Skipped is listed as it is.
	Skipped []*mcpfrontv1.Omission
	Traits  raw.Traits
}

// Tool is one operation of a service.
type Tool struct {
	// Origin is unique in the service, such as "GET /pets/{id}".
	Origin string
	// Fallback, if set, is the name to use when another tool has the same Spec.Name.
	Fallback string
	// Skip, if set, says why the operation cannot be a tool.
	Skip string
	// Spec's name may be any text: it is published in a form that is portable and unique.
	// Its aliases are the names under which earlier releases published it.
	Spec *mcpfrontv1.Tool
	Call func(context.Context, *mcpfrontv1.CallToolRequest) (*mcpfrontv1.ToolResult, error)
	// ReadApp is as in [raw.Tool].
	ReadApp raw.ReadFunc
}

// Other is a prompt, resource or template.
type Other struct {
	// Name is what patterns match: a name, URI or URI template.
	Name string
	// Named says that the operator asked for it by an option of its own, so include need not match it.
	Named bool
	Offer raw.Offer
}

// Poll returns a Watch that loads at once and then at every interval, by
// default [DefaultRefresh].
func Poll(every time.Duration, load func(context.Context) (Offer, error)) func(context.Context, func(Offer)) error {
	return func(ctx context.Context, publish func(Offer)) error {
		return Follow(ctx, every, load, publish, func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		})
	}
}

// Follow is a Watch for a service that hints at its changes. It loads, and does
// so again whenever wait returns nil, which it must when its context ends.
func Follow(ctx context.Context, every time.Duration, load func(context.Context) (Offer, error), publish func(Offer), wait func(context.Context) error) error {
	for ctx.Err() == nil {
		loading, cancel := context.WithTimeout(ctx, LoadTimeout)
		offer, err := load(loading)
		cancel()
		if err != nil {
			return err
		}
		publish(offer)
		waiting, cancel := context.WithTimeout(ctx, cmp.Or(every, DefaultRefresh))
		err = wait(waiting)
		cancel()
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
