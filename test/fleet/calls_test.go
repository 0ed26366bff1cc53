package fleet_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/test/fronttest"
)

const (
	updated      = "notifications/resources/updated"
	toolsChanged = "notifications/tools/list_changed"
)

// client calls the tools of ./backend. It never retries, and shares no
// connection between requests, so every failure that it sees is the server's.
type client struct{ fronttest.Client }

func newClient(t *testing.T, address string) client {
	c := client{fronttest.NewClient(t, "http://"+address+"/mcp")}
	c.Capabilities = `{"elicitation":{}}`
	return c
}

// order is what every tool of ./backend takes.
type order struct {
	Label string   `json:"label,omitzero"`
	Touch []string `json:"touch,omitzero"`
	Offer string   `json:"offer,omitzero"`
	Ms    int      `json:"ms,omitzero"`
}

// answer is what every tool of ./backend returns.
type answer struct {
	Backend string `json:"backend"`
	Release string `json:"release"`
}

func answerOf(m fronttest.Message, err error) (got answer, _ error) {
	if err == nil {
		err = json.Unmarshal(m.Result.Structured, &got)
	}
	return got, err
}

func (c client) call(name string, arguments order) (answer, error) {
	encoded, _ := json.Marshal(arguments) // Strings and numbers always encode.
	return answerOf(c.Request("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, name, encoded)))
}

// callLater makes a call in the background.
func (c client) callLater(name string, arguments order) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := c.call(name, arguments)
		done <- err
	}()
	return done
}

// lists returns an error unless the first page of tools has exactly these names.
func (c client) lists(names ...string) error {
	listed, err := c.Request("tools/list", "")
	if got := listed.ToolNames(); err == nil && !slices.Equal(got, names) {
		return fmt.Errorf("%s lists %q, want %q", c.URL, got, names)
	}
	return err
}

// listen returns an acknowledged listener for changes of the tool list, and of uris.
func (c client) listen(uris ...string) *fronttest.Response {
	c.T.Helper()
	listener, _ := c.Listen(filter(uris...))
	return listener
}

func filter(uris ...string) string {
	encoded, _ := json.Marshal(uris) // Strings always encode.
	return fmt.Sprintf(`"toolsListChanged":true,"resourceSubscriptions":%s`, encoded)
}
