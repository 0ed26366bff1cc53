package fronttest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// Call calls a tool with a JSON object, and returns the answer.
func (c Client) Call(tool, arguments string) Message {
	c.T.Helper()
	return c.Send("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments)).Answer()
}

// Request is [Client.Send] for a request that may fail, or is sent from another
// goroutine. It returns an error unless the answer is a result, and no tool error.
func (c Client) Request(method, members string) (Message, error) {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	c, body := c.Modern(method, members)
	response, err := c.roundTrip(ctx, http.MethodPost, body)
	if err != nil {
		return Message{t: c.T}, err
	}
	defer response.Body.Close()
	for lines := scanLines(response.Body); lines.Scan(); {
		m, ok := parseMessage(c.T, lines.Text())
		if !ok || m.Text == "" || m.Method != "" {
			continue
		}
		if m.Result.ResultType == "" || m.Result.IsError {
			return m, fmt.Errorf("%s: %.2000s", response.Status, m.Text)
		}
		return m, nil
	}
	return Message{t: c.T}, errors.New(response.Status + " without a result")
}

// Listen opens a listener with the given members of its filter, and reads the acknowledgement.
func (c Client) Listen(filter string) (stream *Response, acknowledged Message) {
	c.T.Helper()
	stream = c.Send("subscriptions/listen", `"notifications":{`+filter+"}")
	return stream, stream.Next().Has(`"method":"notifications/subscriptions/acknowledged"`)
}

// Tools returns the names on the first page of tools.
func (c Client) Tools() []string {
	c.T.Helper()
	return c.Send("tools/list", "").Answer().ToolNames()
}

// WaitTools waits until the first page of tools has exactly these names.
func (c Client) WaitTools(names ...string) {
	c.T.Helper()
	testenv.Eventually(c.T, func() error {
		if got := c.Tools(); !slices.Equal(got, names) {
			return fmt.Errorf("the tools are %q, want %q", got, names)
		}
		return nil
	})
}
