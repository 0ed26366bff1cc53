package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstListenRevision replaced resources/subscribe with subscriptions/listen.
const firstListenRevision = "2026-07-28"

var errClosed = errors.New("the server ended the subscription")

// Listen prints each change to the resources, or with none to the server's
// lists. It returns nil when ctx ends.
func (c *Client) Listen(parent context.Context, uris []string) error {
	ctx, end := context.WithCancelCause(parent)
	defer end(nil)
	lists := len(uris) == 0
	wanted := &mcp.NotificationSubscriptions{
		ResourceSubscriptions: uris, ToolsListChanged: lists, PromptsListChanged: lists, ResourcesListChanged: lists,
	}
	ended := make(chan error, 2)
	sdk := c.sdk(mcp.ClientOptions{})
	sdk.AddSendingMiddleware(listenFor(wanted, ended))
	s, err := c.connect(ctx, sdk, func(notification message) {
		if err := c.printChange(notification, uris); err != nil {
			end(err)
		}
	})
	if err != nil {
		return err
	}
	defer s.close()
	if err := c.subscribe(ctx, s, uris); err != nil {
		return s.http.explain(ctx, err)
	}
	go func() { ended <- s.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	switch {
	case parent.Err() != nil:
		return nil
	case err == nil && ctx.Err() == nil:
		return errClosed
	}
	return s.http.explain(ctx, err)
}

// listenFor makes the SDK's one-resource stream ask for all that is wanted,
// and reports its end, which the SDK keeps to itself.
func listenFor(wanted *mcp.NotificationSubscriptions, ended chan<- error) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			params, ok := request.GetParams().(*mcp.SubscriptionsListenParams)
			if !ok {
				return next(ctx, method, request)
			}
			params.Notifications = wanted
			result, err := next(ctx, method, request)
			ended <- err
			return result, err
		}
	}
}

func (c *Client) subscribe(ctx context.Context, s *session, uris []string) error {
	if s.InitializeResult().ProtocolVersion >= firstListenRevision {
		return s.Subscribe(ctx, &mcp.SubscribeParams{URI: "replaced by listenFor"})
	}
	for _, uri := range uris {
		if err := s.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}); err != nil {
			return err
		}
	}
	return c.printAccepted(mcp.NotificationSubscriptions{ResourceSubscriptions: uris, ToolsListChanged: true}, uris)
}

func (c *Client) printChange(notification message, uris []string) error {
	var params struct {
		URI      string                        `json:"uri"`
		Accepted mcp.NotificationSubscriptions `json:"notifications"`
	}
	_ = json.Unmarshal(notification.Params, &params, lenient) // A change to a list may have no params.
	name := strings.TrimPrefix(notification.Method, "notifications/")
	list, listChanged := strings.CutSuffix(name, "/list_changed")
	switch {
	case name == "subscriptions/acknowledged":
		return c.printAccepted(params.Accepted, uris)
	case name != "resources/updated" && (!listChanged || len(uris) > 0):
		return nil
	case c.JSON:
		return PrintJSON(c.Out, notification)
	case listChanged:
		return printText(c.Out, "changed "+OneLine(list))
	}
	return printText(c.Out, "updated "+OneLine(params.URI))
}

// printAccepted tells a person, or a script, that no change will be missed from here on.
func (c *Client) printAccepted(accepted mcp.NotificationSubscriptions, uris []string) error {
	if len(uris) == 0 {
		if !accepted.ToolsListChanged && !accepted.PromptsListChanged && !accepted.ResourcesListChanged {
			return errors.New("the server does not report changes to its lists")
		}
		return printText(c.Err, "Listening for changes to the lists.")
	}
	refused := slices.DeleteFunc(slices.Clone(uris), func(uri string) bool { return slices.Contains(accepted.ResourceSubscriptions, uri) })
	if len(refused) > 0 {
		return fmt.Errorf("the server does not report changes to %s", strings.Join(refused, ", "))
	}
	return printText(c.Err, "Listening to "+strings.Join(uris, ", ")+".")
}
