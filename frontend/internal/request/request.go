// Package request holds what is known of a client's request on its way from a
// transport to a backend.
package request

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/loan"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Request is one message from a client. It belongs to one goroutine at a time.
type Request struct {
	// The transport sets these. In a request that it refuses, Message and
	// Caller may be nil.
	*wire.Message
	// HTTP is nil, and Address empty, over stdio.
	HTTP     *http.Request
	Address  string
	Endpoint auth.Endpoint
	Guard    *auth.Guard
	Caller   *auth.Caller
	Stream   wire.Stream
	Started  time.Time

	// These come from _meta, or from a legacy session.
	Version      string
	Capabilities jsontext.Value
	LogLevel     pb.LogLevel

	// Entry is what the request names, once that has been found.
	Entry *catalog.Entry
	// Problem is a fixed word for why the frontend answered with a tool error itself.
	Problem string
	// Progress is the last progress event that the client was sent.
	Progress *pb.Progress
	// Loan holds a large result. The transport may return it once the response is written and recorded.
	Loan loan.Loan
}

// Header is nil over stdio.
func (r *Request) Header() http.Header {
	if r.HTTP == nil {
		return nil
	}
	return r.HTTP.Header
}
