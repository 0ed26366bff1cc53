// Package roster joins the backends of the config file with those of backends_from, and follows the latter.
//
// A [Roster] has one owner, the goroutine of [Roster.Run]. Until that starts, it is whoever made the roster.
package roster

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
)

// pollInterval is how often the files are read.
const pollInterval = 250 * time.Millisecond

// Options say what a process does with its backends.
type Options struct {
	// Prepare judges each file.
	Prepare config.Prepare
	// Configure is given the settings with the entries of all files, when any has changed. After an error nothing has changed.
	Configure func(*config.Settings) error
	// Serve is given all adapters, when any has changed. It must not wait. complete says that no Services are awaited for the first time.
	Serve func(adapters []config.Adapter, complete bool)
	// Report, if set, is given all problems, when any has changed. It must not wait.
	Report func([]Problem)
}

// Problem is why something of backends_from is not in use as it stands.
type Problem struct {
	Source Source
	// Subject is a file's path, a backend's name or a namespace. Text names it too.
	Subject, Text string
}

// Source is the kind of thing that has a [Problem].
type Source string

// The sources.
const (
	OfFile    Source = "file"
	OfService Source = "service"
	OfWatch   Source = "watch"
)

// Roster knows all the backends that a process is to have. Its exported methods are safe for concurrent use.
type Roster struct {
	options Options
	events  chan func(context.Context)
	// stopped is closed when Run takes no more events. Adapters outlast it by their drain.
	stopped chan struct{}
	running sync.WaitGroup
	shown   atomic.Pointer[[]Problem]

	own   config.Part
	files config.TeamFiles
	// joined has the entries of own and of the files, and adapters their adapters.
	joined   *config.Settings
	adapters []config.Adapter
	// owners has the part whose entry of each name is in use, and clashes a problem for each other entry.
	owners  map[string]*config.Part
	clashes []Problem
	cluster cluster
	// stale says that Serve has not been given the latest adapters.
	stale bool
	// complete says that the Services of the start are known.
	complete bool
}

// New reads the files. It fails only for a mistake in s itself.
func New(s *config.Settings, options Options) (*Roster, error) {
	adapters, err := options.Prepare(s)
	if err != nil {
		return nil, err
	}
	r := &Roster{options: options, events: make(chan func(context.Context)), stopped: make(chan struct{}), own: config.Part{Settings: s, Adapters: adapters}}
	r.shown.Store(new([]Problem))
	r.files.Poll(s, options.Prepare, true)
	r.joined, r.adapters, r.owners, r.clashes = r.join(r.own)
	r.showProblems()
	return r, nil
}

// First returns the settings with the entries of all files, and their adapters. It is for the time before Run.
func (r *Roster) First() (*config.Settings, []config.Adapter) { return r.joined, r.adapters }

// Problems returns all that are not mended yet.
func (r *Roster) Problems() []Problem { return *r.shown.Load() }

// Run follows the files and the Services until ctx ends.
func (r *Roster) Run(ctx context.Context) {
	defer r.running.Wait()
	defer close(r.stopped)
	polls, reminders := time.NewTicker(pollInterval), time.NewTicker(remindInterval)
	defer polls.Stop()
	defer reminders.Stop()
	r.watchNamespaces(ctx)
	for r.stale = true; ; {
		if r.stale {
			r.serve()
		}
		r.showProblems()
		select {
		case <-ctx.Done():
			return
		case <-polls.C:
			r.stale = r.cluster.giveUpWaiting(r.own.ReadyTimeout)
			r.pollFiles()
		case <-reminders.C:
			r.cluster.remind()
		case event := <-r.events:
			event(ctx)
			r.takeWaiting(ctx)
		}
	}
}

// serve holds the first Services back until all are known, so that they can join by their ages.
func (r *Roster) serve() {
	all := r.adapters
	if r.complete = r.complete || r.cluster.isComplete(); r.complete {
		all = slices.Concat(all, r.cluster.adapters())
	}
	r.options.Serve(all, r.complete)
	r.stale = false
}

// takeWaiting handles a burst of events, such as a thousand adapters' findings, before anything is worked out anew.
func (r *Roster) takeWaiting(ctx context.Context) {
	for range 1000 {
		select {
		case event := <-r.events:
			event(ctx)
		default:
			return
		}
	}
}

// tell has the owner run an event, unless ctx or Run ends first.
func (r *Roster) tell(ctx context.Context, event func(context.Context)) {
	select {
	case r.events <- event:
	case <-r.stopped:
	case <-ctx.Done():
	}
}

// Reload takes over the settings of a changed config file. After an error nothing has changed.
func (r *Roster) Reload(ctx context.Context, next *config.Settings) error {
	outcome := make(chan error, 1)
	r.tell(ctx, func(ctx context.Context) { outcome <- r.reload(ctx, next) })
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Roster) reload(ctx context.Context, next *config.Settings) error {
	adapters, err := r.options.Prepare(next)
	if err == nil {
		err = r.cluster.connect(next)
	}
	if err == nil {
		err = r.settle(config.Part{Settings: next, Adapters: adapters})
	}
	if err == nil {
		r.watchNamespaces(ctx)
	}
	return err
}

func (r *Roster) pollFiles() {
	if !r.files.Poll(r.own.Settings, r.options.Prepare, false) {
		return
	}
	if err := r.settle(r.own); err != nil {
		// Each file has passed by itself, so only a process that is shutting down should get here.
		slog.Error("the changed files of backends_from are not in use", "error", err)
	}
}

// settle puts a config file's part to use, together with the present files.
func (r *Roster) settle(own config.Part) error {
	joined, adapters, owners, clashes := r.join(own)
	if err := r.options.Configure(joined); err != nil {
		return err
	}
	r.own, r.joined, r.adapters, r.owners, r.clashes, r.stale = own, joined, adapters, owners, clashes, true
	for _, s := range r.cluster.services {
		if r.entryOwner(s.Backend()) != s.entryOwner {
			r.adapt(s)
		}
	}
	return nil
}

// entryOwner returns the settings that have the entry of a backend, or nil.
func (r *Roster) entryOwner(backend string) *config.Settings {
	if part := r.owners[backend]; part != nil {
		return part.Settings
	}
	return nil
}

// join gives each name to the config file, or else to the file that has had it so far, or else to the first that wants it.
func (r *Roster) join(own config.Part) (joined *config.Settings, adapters []config.Adapter, owners map[string]*config.Part, clashes []Problem) {
	parts := append([]*config.Part{&own}, r.files.Parts()...)
	owners, where := map[string]*config.Part{}, map[string]string{}
	for _, keeping := range []bool{true, false} {
		for _, part := range parts {
			for i, entry := range part.Backends {
				keeps := part == &own || r.owners[entry.Name] != nil && r.owners[entry.Name].File() == part.File()
				if owners[entry.Name] == nil && keeps == keeping {
					owners[entry.Name], where[entry.Name] = part, part.Where(i)
				}
			}
		}
	}
	var entries []config.Backend
	for _, part := range parts {
		for i, entry := range part.Backends {
			if owners[entry.Name] != part {
				text := fmt.Sprintf("%s: the name %q is taken by %s; this entry is not in use", part.Where(i), entry.Name, where[entry.Name])
				clashes = append(clashes, Problem{OfFile, part.File(), text})
			} else if part != &own {
				entries = append(entries, entry)
			}
		}
		adapters = append(adapters, slices.DeleteFunc(slices.Clone(part.Adapters), func(a config.Adapter) bool { return owners[a.Name] != part })...)
	}
	return own.With(entries), adapters, owners, clashes
}

// showProblems logs those that are new, and makes them all known.
func (r *Roster) showProblems() {
	var problems []Problem
	ofFiles := r.files.Problems()
	for _, path := range slices.Sorted(maps.Keys(ofFiles)) {
		problems = append(problems, Problem{OfFile, path, ofFiles[path]})
	}
	problems = slices.Concat(r.cluster.watchProblems(), problems, r.clashes, r.cluster.serviceProblems(r.joined.Backends))
	before := r.Problems()
	if slices.Equal(problems, before) {
		return
	}
	known := map[Problem]bool{}
	for _, problem := range before {
		known[problem] = true
	}
	for _, problem := range problems {
		if !known[problem] {
			slog.Warn("backends_from: " + problem.Text)
		}
	}
	if r.shown.Store(&problems); r.options.Report != nil {
		r.options.Report(problems)
	}
}
