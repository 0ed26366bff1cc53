package roster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/kube"
	"github.com/mcpfront/mcpfront/internal/hosting"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// This file keeps the watches, and what they have said of the Services.

// firstListPatience is how long readiness waits for a namespace whose list fails. A new pod's network may need a moment.
const firstListPatience = 5 * time.Second

// cluster is the Kubernetes side of a roster. Its zero value watches nothing.
type cluster struct {
	client   *kube.Client
	recorder *kube.Recorder
	// watches is keyed by namespace, and services by the backend's name.
	watches  map[string]*watch
	services map[string]*service
}

type watch struct {
	stop    context.CancelFunc
	started time.Time
	// awaited says that its first list is still waited for.
	awaited bool
	failure error
}

// Connect finds the way to the API server, if the settings need one. It must be called before [Roster.Run].
func (r *Roster) Connect() error { return r.cluster.connect(r.own.Settings) }

func (c *cluster) connect(s *config.Settings) error {
	if s.BackendsFrom.Kubernetes == nil || c.client != nil {
		return nil
	}
	client, err := kube.NewClient()
	if err != nil {
		return s.Locate(setting.Wrap("backends_from.kubernetes", err))
	}
	c.client, c.watches, c.services = client, map[string]*watch{}, map[string]*service{}
	return nil
}

// watchNamespaces starts and stops watches until they are those of the settings. A Service whose namespace is still covered stays.
func (r *Roster) watchNamespaces(ctx context.Context) {
	c, wanted := &r.cluster, r.own.BackendsFrom.Kubernetes
	if c.client != nil && c.recorder == nil {
		recorder := kube.NewRecorder(c.client)
		c.recorder = recorder
		r.running.Go(func() { recorder.Run(ctx) })
	}
	for namespace, w := range c.watches {
		if !slices.Contains(wanted.Watched(), namespace) {
			w.stop()
			delete(c.watches, namespace)
		}
	}
	for _, s := range c.services {
		if !wanted.Covers(s.Metadata.Namespace) {
			r.forget(s)
		}
	}
	for _, namespace := range wanted.Watched() {
		if c.watches[namespace] == nil {
			c.watches[namespace] = r.startWatch(ctx, namespace)
		}
	}
}

func (r *Roster) startWatch(ctx context.Context, namespace string) *watch {
	w, client := &watch{started: time.Now(), awaited: true}, r.cluster.client
	ctx, w.stop = context.WithCancel(ctx)
	r.running.Go(func() {
		client.Watch(ctx, strings.TrimPrefix(namespace, config.AllNamespaces), func(change kube.Change) {
			r.tell(ctx, func(context.Context) {
				if r.cluster.watches[namespace] == w {
					r.take(namespace, w, change)
				}
			})
		})
	})
	return w
}

func (r *Roster) take(namespace string, w *watch, change kube.Change) {
	switch {
	case change.Err != nil:
		w.failure = change.Err
	case change.Put != nil:
		r.put(change.Put)
	case change.Gone != nil:
		if s := r.cluster.services[change.Gone.Backend()]; s != nil {
			r.forget(s)
		}
	default:
		listed := map[string]bool{}
		for _, s := range change.All {
			listed[s.Backend()] = true
			r.put(s)
		}
		for name, s := range r.cluster.services {
			if !listed[name] && (namespace == config.AllNamespaces || namespace == s.Metadata.Namespace) {
				r.forget(s)
			}
		}
		w.failure, w.awaited, r.stale = nil, false, true
	}
}

// giveUpWaiting stops waiting for each first list that fails or hangs, and reports whether there was one.
func (c *cluster) giveUpWaiting(readyTimeout time.Duration) (changed bool) {
	for _, w := range c.watches {
		if waited := time.Since(w.started); w.awaited && (waited > readyTimeout || w.failure != nil && waited > firstListPatience) {
			w.awaited, changed = false, true
		}
	}
	return changed
}

// isComplete reports whether no first list is awaited.
func (c *cluster) isComplete() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(c.watches)), func(w *watch) bool { return w.awaited })
}

func (c *cluster) adapters() (all []config.Adapter) {
	for _, s := range c.services {
		if s.adapter != nil {
			all = append(all, *s.adapter)
		}
	}
	return all
}

func (c *cluster) watchProblems() (problems []Problem) {
	for _, namespace := range slices.Sorted(maps.Keys(c.watches)) {
		if failure := c.watches[namespace].failure; failure != nil {
			text := fmt.Sprintf("cannot watch the Services of the namespace %q, so its backends stay as they are: %s", namespace, hosting.Steady(failure.Error()))
			problems = append(problems, Problem{OfWatch, namespace, text})
		}
	}
	return problems
}

// serviceProblems also names each of these entries that is for a Service which is not there, as after a typo.
func (c *cluster) serviceProblems(entries []config.Backend) (problems []Problem) {
	isKnown := c.isComplete() && len(c.watchProblems()) == 0
	for _, entry := range entries {
		if isKnown && len(c.watches) > 0 && c.services[entry.Name] == nil && entry.AwaitsService() {
			problems = append(problems, Problem{OfService, entry.Name, fmt.Sprintf("the entry %q has no effect, since no Service of that name has the label", entry.Name)})
		}
	}
	for name, s := range c.services {
		if mistake := s.findings[config.InvalidService]; mistake != "" {
			problems = append(problems, Problem{OfService, name, fmt.Sprintf("the Service %s/%s (backend %s): %s", s.Metadata.Namespace, s.Metadata.Name, name, mistake)})
		}
	}
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Subject, b.Subject) })
	return problems
}
