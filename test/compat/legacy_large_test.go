//go:build compat

package compat

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// Today's frontends hand a large message over in pieces, but the release knows only the bus.
func TestLegacyLargeMessagesCross(t *testing.T) {
	large := strings.Repeat("x", 600_000)
	onEachTransport(t, func(c session, from, to side) {
		for _, way := range [][2]side{{from, to}, {to, from}} {
			events := c.send(way[0], "tools/call", from.order(`{"confirm":true,"refuse":"`+large+`"}`))
			question := next(events).Has("elicitation/create")
			answer := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"_meta":{"padding":%q},%s}`, question.ID, large, strings.TrimPrefix(yes, "{"))
			c.on(way[1]).Post(answer).Is(http.StatusAccepted)
			next(events).ToolError(large)
		}
	})
}

// Today's frontend notes an unsubscription in a field that the release does not know.
func TestLegacyChangesBeforeTheFirstStreamCross(t *testing.T) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		c := session{path: "/mcp", id: from.Legacy("initialize", hello).Is(http.StatusOK).Header.Get(sessionHeader)}
		for _, change := range [][2]string{{"subscribe", "a"}, {"unsubscribe", "a"}, {"unsubscribe", "b"}, {"subscribe", "b"}} {
			c.send(from, "resources/"+change[0], fmt.Sprintf(`"uri":%q`, from.note(change[1]))).Answer().Succeeded()
		}
		c.stream = c.on(to).Do(http.MethodGet, "").Is(http.StatusOK)
		next(c.stream).Has(updated, from.note("b"))
		from.touch("a")
		from.touch("b")
		next(c.stream).Has(updated, from.note("b"))
	})
}
