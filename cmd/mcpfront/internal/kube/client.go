// Package kube watches the Kubernetes Services that have asked to be exposed, and writes Events on them.
// It needs to list and watch services, and to create events.
package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"

	"github.com/go-json-experiment/json"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// Client is the way to an API server. It is safe for concurrent use.
type Client struct {
	http   *http.Client
	server *url.URL
}

// NewClient goes by the variable KUBECONFIG, or else by the pod's service account. It dials nothing.
func NewClient() (*Client, error) {
	klog.SetSlogLogger(slog.Default())
	load := rest.InClusterConfig
	if os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "" {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.MigrationRules = nil // They would copy files in the home folder.
		load = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig
	}
	settings, err := load()
	if err != nil {
		return nil, fmt.Errorf("it needs a pod with its service account's token, or a file in KUBECONFIG: %w", err)
	}
	settings.UserAgent = "mcpfront"
	c := &Client{}
	if c.server, _, err = rest.DefaultServerUrlFor(settings); err == nil {
		c.http, err = rest.HTTPClientFor(settings)
	}
	return c, err
}

// refusal is the API server's Status of a failure.
type refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return fmt.Sprintf("HTTP %d: %s", r.Code, r.Message) }

// do returns the body of a success, which must be closed.
func (c *Client) do(ctx context.Context, method string, target *url.URL, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	refused := &refusal{Code: response.StatusCode, Message: http.StatusText(response.StatusCode)}
	_ = json.UnmarshalRead(io.LimitReader(response.Body, 64<<10), refused) // A proxy may answer with anything.
	return nil, refused
}

// hasCode reports whether the API server has refused with this HTTP status.
func hasCode(err error, code int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.Code == code
}
