package dispatch

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// ofThisHop are the headers that describe the connection or the MCP message,
// and so mean nothing to a route.
var ofThisHop = []string{
	"Accept", "Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Http2-Settings", "Keep-Alive",
	"Last-Event-Id", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// newCall gathers what a backend learns about a request.
func (d *Dispatcher) newCall(r *request.Request) (*pb.Call, *wire.Error) {
	answers, state, refusal := d.continued(r)
	if refusal != nil {
		return nil, refusal
	}
	return &pb.Call{
		Caller:             &pb.Caller{Issuer: r.Caller.Issuer, Subject: r.Caller.Subject, Scopes: r.Caller.Scopes, Address: r.Address},
		ClientCapabilities: r.Capabilities,
		Meta:               r.Params.Meta.Others,
		Headers:            forwarded(r),
		WantsProgress:      wire.IsID(r.Params.Meta.ProgressToken),
		LogLevel:           r.LogLevel,
		InputResponses:     answers,
		State:              state,
	}, nil
}

func forwarded(r *request.Request) (headers []*pb.Header) {
	names, header := r.Entry.ForwardHeaders, r.Header()
	if r.Entry.Route {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(header)), func(name string) bool {
			return !slices.Contains(r.Entry.ForwardHeaders, name) && !reachesRoute(r, name)
		})
	}
	for _, name := range names {
		values := header[name]
		if name == "X-Forwarded-For" && r.Address != "" {
			// The client may have written it. The source address has been checked.
			values = []string{r.Address}
		}
		for _, value := range values {
			headers = append(headers, &pb.Header{Name: name, Value: []byte(value)})
		}
	}
	return headers
}

func reachesRoute(r *request.Request, name string) bool {
	if name == "Authorization" {
		return !r.Guard.Enabled()
	}
	for token := range strings.SplitSeq(strings.Join(r.HTTP.Header["Connection"], ","), ",") {
		if http.CanonicalHeaderKey(strings.TrimSpace(token)) == name {
			return false
		}
	}
	return !slices.Contains(ofThisHop, name) && !strings.HasPrefix(name, "Mcp-")
}
