package dispatch

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// ofThisHop are the headers that describe the connection or the MCP message,
// and so mean nothing to a route.
var ofThisHop = []string{
	"Accept", "Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Http2-Settings", "Keep-Alive",
	"Last-Event-Id", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// forwarded returns the sender's headers that the entry's backend gets.
func forwarded(from call.Sender, entry *catalog.Entry) (headers []*pb.Header) {
	names := entry.ForwardHeaders
	if entry.Route {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(from.Header)), func(name string) bool {
			return !slices.Contains(entry.ForwardHeaders, name) && !reachesRoute(from, name)
		})
	}
	for _, name := range names {
		values := from.Header[name]
		if name == "X-Forwarded-For" && from.Address != "" {
			// The client may have written it. The source address has been checked.
			values = []string{from.Address}
		}
		for _, value := range values {
			headers = append(headers, &pb.Header{Name: name, Value: []byte(value)})
		}
	}
	return headers
}

func reachesRoute(from call.Sender, name string) bool {
	if name == "Authorization" {
		return !from.Authenticated
	}
	for token := range strings.SplitSeq(strings.Join(from.Header["Connection"], ","), ",") {
		if http.CanonicalHeaderKey(strings.TrimSpace(token)) == name {
			return false
		}
	}
	return !slices.Contains(ofThisHop, name) && !strings.HasPrefix(name, "Mcp-")
}
