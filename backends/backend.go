// Package backends lets a Go service offer tools, resources and prompts to MCP
// clients through mcpfront.
//
// Make a backend with [New], declare its offers with [AddTool] and the Add
// methods, and run it with [Backend.Serve].
//
// A declaration with a bad name, a duplicate or an invalid schema panics, as a
// bad pattern does in [net/http.ServeMux]. To declare from data that may be
// wrong, use [Backend.Update], which returns the error.
package backends

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Backend is a named set of tools, resources and prompts. Make one with [New].
// It is safe for concurrent use, and its offers may change while it serves.
type Backend raw.Handle

// New returns a backend that offers nothing yet. All instances of a service use
// the same name: 1 to 64 characters of A-Z, a-z, 0-9, "_", "-" and ".".
func New(name string) *Backend {
	b, err := raw.New(name)
	if err != nil {
		panic(declarationError{err})
	}
	return wrap(b)
}

func wrap(engine *raw.Backend) *Backend {
	b := Backend(engine.Handle())
	return &b
}

func (b *Backend) raw() *raw.Backend { return raw.Handle(*b).Backend() }

// Name returns the backend's name.
func (b *Backend) Name() string { return b.raw().Name() }

// Manifest returns a copy of what the backend tells frontends that it offers.
func (b *Backend) Manifest() *pb.Manifest {
	manifest, _ := b.raw().Manifest()
	return proto.CloneOf(manifest)
}

// SetTimeout says how long the backend's calls may take, in place of the
// frontend's default. A tool's own Timeout comes first.
func (b *Backend) SetTimeout(timeout time.Duration) {
	if timeout < 0 {
		panic(declarationError{fmt.Errorf("backend %s: its timeout is negative", b.Name())})
	}
	b.raw().SetTimeout(timeout)
}

// Update makes several changes in one step, so that no client sees a part of
// them. If a declaration is bad, it returns the error and changes nothing.
//
// edit must add and remove on draft, never on b, which waits for it to return.
func (b *Backend) Update(edit func(draft *Backend)) error {
	return b.raw().Update(func(draft *raw.Backend) (err error) {
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case declarationError:
				err = cause.error
			default:
				panic(cause)
			}
		}()
		edit(wrap(draft))
		return nil
	})
}

// RemoveTool withdraws a tool, if there is one. Its running calls go on.
func (b *Backend) RemoveTool(name string) { b.remove(raw.KindTool, name) }

// RemoveResource withdraws a resource, if there is one.
func (b *Backend) RemoveResource(uri string) { b.remove(raw.KindResource, uri) }

// RemoveTemplate withdraws a resource template, if there is one.
func (b *Backend) RemoveTemplate(uriTemplate string) { b.remove(raw.KindTemplate, uriTemplate) }

// RemovePrefix withdraws a URI prefix, if there is one.
func (b *Backend) RemovePrefix(prefix string) { b.remove(raw.KindPrefix, prefix) }

// RemovePrompt withdraws a prompt, if there is one.
func (b *Backend) RemovePrompt(name string) { b.remove(raw.KindPrompt, name) }

func (b *Backend) remove(kind raw.Kind, name string) { b.raw().Remove(raw.Key{Kind: kind, Name: name}) }

// NotifyResource tells those who listen to a resource that it has changed. The
// backend must own the URI through a resource, a template or a prefix.
//
// It never waits: the change is kept, merged with its repeats, and sent until a
// frontend has published it. Only the trace is taken from ctx.
func (b *Backend) NotifyResource(ctx context.Context, uri string) { b.raw().NotifyResource(ctx, uri) }

// NotifyResourceList tells listeners to list the resources again. Adding or
// removing an offer does that by itself.
func (b *Backend) NotifyResourceList() { b.raw().NotifyResourceList() }

// declarationError is the value of a bad declaration's panic.
type declarationError struct{ error }

func (b *Backend) declare(offer raw.Offer) {
	if err := b.raw().Add(offer); err != nil {
		panic(declarationError{fmt.Errorf("backend %s: %w", b.Name(), err)})
	}
}

// must fails the declaration of an offer if err is set.
func (b *Backend) must(kind raw.Kind, name string, err error) {
	if err != nil {
		panic(declarationError{fmt.Errorf("backend %s: %s %q: %w", b.Name(), kind, name, err)})
	}
}
