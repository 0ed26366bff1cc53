// Floor is the least that a Go proxy can do: net/http and one call to its backend, with
// no parsing. Its listeners wait, and write a fixed event.
//
//	floor ADDRESS BACKEND [minheap]
//
// BACKEND is a gRPC address, or else an HTTP method and a URL with a space between them.
package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"unsafe"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/mcpfront/mcpfront/internal/minheap"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	acknowledged = "event: message\ndata: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/subscriptions/acknowledged\"}\n\n"
	updated      = "event: message\ndata: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/resources/updated\",\"params\":{\"uri\":\"stock://all\"}}\n\n"
)

type floor struct {
	conn *grpc.ClientConn
	// method and url are those of a backend that speaks HTTP.
	method, url string
	client      *http.Client
	changed     atomic.Pointer[chan struct{}]
}

func main() {
	if len(os.Args) > 3 {
		minheap.Keep()
	}
	if method, url, overHTTP := strings.Cut(os.Args[2], " "); overHTTP {
		transport := &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}
		log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc((&floor{method: method, url: url, client: &http.Client{Transport: transport}}).forward)))
	}
	// The windows are the frontend's, as they are faster than the default.
	conn, err := grpc.NewClient(os.Args[2], grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(4<<20), grpc.WithStaticConnWindowSize(16<<20), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(16<<20)))
	if err != nil {
		log.Fatal(err)
	}
	f := &floor{conn: conn}
	f.changed.Store(new(make(chan struct{})))
	log.Fatal(http.ListenAndServe(os.Args[1], f))
}

func (f *floor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch r.Header.Get("Mcp-Method") {
	case "subscriptions/listen":
		f.listen(w, r)
	case "change":
		close(*f.changed.Swap(new(make(chan struct{}))))
	default:
		f.call(w, r, body)
	}
}

// forward passes a POST's body on, and the answer's body back.
func (f *floor) forward(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if f.method == http.MethodGet {
		body = nil
	}
	request, _ := http.NewRequestWithContext(r.Context(), f.method, f.url, bytes.NewReader(body))
	if body != nil {
		request.Header = r.Header
	}
	response, err := f.client.Do(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer)
}

// call is unary, which costs less than the frontend's stream.
func (f *floor) call(w http.ResponseWriter, r *http.Request, body []byte) {
	var response pb.CallToolResponse
	err := f.conn.Invoke(r.Context(), pb.BackendService_CallTool_FullMethodName, &pb.CallToolRequest{Name: r.Header.Get("Mcp-Name"), Arguments: body}, &response)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(response.GetResult().GetStructuredContent())
	for _, block := range response.GetResult().GetContent() {
		// io.WriteString would pass it through a buffer of 2 KiB, and a conversion would copy it.
		_, _ = w.Write(unsafe.Slice(unsafe.StringData(block.GetText()), len(block.GetText())))
	}
}

func (f *floor) listen(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for event := acknowledged; ; event = updated {
		changed := *f.changed.Load()
		_, _ = io.WriteString(w, event)
		w.(http.Flusher).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
