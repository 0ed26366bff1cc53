package upstream

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"
)

const (
	maxFollowed = 1000
	// subscribeTimeout bounds one request to follow resources, and subscribers is how many go at once.
	subscribeTimeout = 3 * time.Second
	subscribers      = 8
)

// following is the set of resources whose changes the server reports. A backend
// does not learn what clients listen to, so it has to follow all that they might.
type following struct {
	mu   sync.Mutex
	uris map[string]bool
	full bool

	// A modern server gets them all on one stream, which is replaced when they grow.
	replacing    sync.Mutex
	stream       int
	acknowledged chan struct{}
	// interrupted is set from the end of that stream until the next is acknowledged.
	interrupted atomic.Bool
}

// Follow asks the server, if it can, to report the changes of more resources.
func (s *Session) Follow(ctx context.Context, uris ...string) {
	if resources := s.capabilities().Resources; resources == nil || !resources.Subscribe {
		return
	}
	added := s.add(uris)
	if len(added) > 0 && s.modern() {
		s.replaceStream(ctx)
		return
	}
	var group errgroup.Group
	group.SetLimit(subscribers)
	for _, uri := range added {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, subscribeTimeout)
			defer cancel()
			return s.client.Subscribe(ctx, &mcp.SubscribeParams{URI: uri})
		})
	}
	if group.Wait() != nil && ctx.Err() == nil {
		s.config.Logger.Warn("the server did not take a subscription, so some of its changes will not be reported")
	}
}

func (s *Session) add(uris []string) (added []string) {
	f := &s.following
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, uri := range uris {
		switch {
		case f.uris[uri]:
		case len(f.uris) < maxFollowed:
			f.uris[uri], added = true, append(added, uri)
		case !f.full:
			f.full = true
			s.config.Logger.Warn("changes are reported for only so many of the server's resources", "limit", maxFollowed)
		}
	}
	return added
}

// Followed returns the resources that the session follows.
func (s *Session) Followed() []string {
	s.following.mu.Lock()
	defer s.following.mu.Unlock()
	return slices.Sorted(maps.Keys(s.following.uris))
}

// replaceStream closes the old stream only once the new one is open. The SDK
// keeps one stream for each URI: it is given a number, for which
// [Session.listening] puts in all the URIs.
func (s *Session) replaceStream(ctx context.Context) {
	f := &s.following
	f.replacing.Lock()
	defer f.replacing.Unlock()
	select {
	case <-f.acknowledged: // It is left from an earlier stream.
	default:
	}
	f.stream++
	// Neither call fails for a modern server.
	_ = s.client.Subscribe(ctx, &mcp.SubscribeParams{URI: strconv.Itoa(f.stream)})
	select {
	case <-f.acknowledged:
	case <-time.After(subscribeTimeout):
	case <-s.life.Done():
	}
	_ = s.client.Unsubscribe(ctx, &mcp.UnsubscribeParams{URI: strconv.Itoa(f.stream - 1)})
}

// listening opens a subscriptions/listen stream again whenever it ends, which the SDK does not.
func (s *Session) listening(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		params, ok := request.GetParams().(*mcp.SubscriptionsListenParams)
		if !ok {
			return next(ctx, method, request)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		forResources := len(params.Notifications.ResourceSubscriptions) > 0
		if forResources {
			params.Notifications = &mcp.NotificationSubscriptions{ResourceSubscriptions: s.Followed()}
		}
		for pauses := backoff.NewExponentialBackOff(); ; {
			opened := time.Now()
			_, _ = next(ctx, method, request) // However it ended, it is wanted again.
			if time.Since(opened) > pauses.MaxInterval {
				pauses.Reset()
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if forResources {
				s.following.interrupted.Store(true)
			}
			signal(s.changed)
			select {
			case <-ctx.Done():
			case <-time.After(pauses.NextBackOff()):
			}
		}
	}
}

// acknowledged catches up with what may have changed before a stream opened.
func (s *Session) acknowledged(params []byte) {
	var acknowledgement struct {
		Notifications struct {
			Resources []string `json:"resourceSubscriptions"`
		} `json:"notifications"`
	}
	_ = json.Unmarshal(params, &acknowledgement) // If it is malformed, it names no resource.
	uris := acknowledgement.Notifications.Resources
	if len(uris) == 0 {
		signal(s.changed)
		return
	}
	signal(s.following.acknowledged)
	if s.following.interrupted.Swap(false) {
		for _, uri := range uris {
			s.config.Updated(uri)
		}
	}
}
