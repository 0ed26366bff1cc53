package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	listTimeout = 30 * time.Second
	// watchTime is how long the API server is asked to keep one watch open.
	watchTime = 10 * time.Minute
	// longestPause keeps an outage from lasting much beyond the API server's own.
	longestPause = 2 * time.Second
)

// Change is news of the labelled Services of a namespace. Unless Put, Gone or Err is set, All is every one of them.
type Change struct {
	Put, Gone *Service
	// Err says why nothing can be learnt at present. The next list ends that.
	Err error
	All []*Service
}

// Watch keeps one watch open on a namespace, or for the empty name on all, until ctx ends.
func (c *Client) Watch(ctx context.Context, namespace string, tell func(Change)) {
	services := c.server.JoinPath("api/v1/services")
	if namespace != "" {
		services = c.server.JoinPath("api/v1/namespaces", namespace, "services")
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = longestPause/10, longestPause
	for ctx.Err() == nil {
		version, err := c.list(ctx, *services, tell)
		for began := time.Now(); err == nil; began = time.Now() {
			// A watch that ends at once must not be opened again at once.
			if version, err = c.follow(ctx, *services, version, tell); time.Since(began) > longestPause {
				pauses.Reset()
			} else if err == nil {
				pause(ctx, pauses.NextBackOff())
			}
		}
		// Gone only says that the list must be read again.
		if ctx.Err() == nil && !hasCode(err, http.StatusGone) {
			tell(Change{Err: err})
		}
		pause(ctx, pauses.NextBackOff())
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

func labelled() url.Values { return url.Values{"labelSelector": {Label + "=true"}} }

// list returns the version from which a watch goes on.
func (c *Client) list(ctx context.Context, services url.URL, tell func(Change)) (version string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	services.RawQuery = labelled().Encode()
	body, err := c.do(ctx, http.MethodGet, &services, nil)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var list struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Version string `json:"resourceVersion"`
		} `json:"metadata"`
		Items []*Service `json:"items"`
	}
	if err := json.UnmarshalRead(body, &list); err != nil {
		return "", fmt.Errorf("read the list of Services: %w", err)
	} else if list.Kind != "ServiceList" {
		// Taking it for an empty list would withdraw every backend.
		return "", errors.New("the answer is not a list of Services")
	}
	tell(Change{All: list.Items})
	return list.Metadata.Version, nil
}

// follow reads one watch to its end, and returns the last version that it has seen.
func (c *Client) follow(ctx context.Context, services url.URL, version string, tell func(Change)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTime+listTimeout)
	defer cancel()
	query := labelled()
	query["watch"], query["allowWatchBookmarks"] = []string{"true"}, []string{"true"}
	query["resourceVersion"], query["timeoutSeconds"] = []string{version}, []string{strconv.Itoa(int(watchTime.Seconds()))}
	services.RawQuery = query.Encode()
	body, err := c.do(ctx, http.MethodGet, &services, nil)
	if err != nil {
		return "", err
	}
	defer body.Close()
	for events := jsontext.NewDecoder(body); ; {
		var event struct {
			Type string `json:"type"`
			// Object is a Service, or in an error a Status.
			Object struct {
				Service
				refusal
			} `json:"object"`
		}
		if err := json.UnmarshalDecode(events, &event); errors.Is(err, io.EOF) {
			return version, nil
		} else if err != nil {
			return "", fmt.Errorf("the watch broke: %w", err)
		}
		switch service := &event.Object.Service; event.Type {
		case "ERROR":
			return "", &event.Object.refusal
		case "ADDED", "MODIFIED":
			tell(Change{Put: service})
		case "DELETED":
			tell(Change{Gone: service})
		}
		version = event.Object.Metadata.Version
	}
}
