package frontend_test

import (
	"context"
	"log"
	"net/http"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
)

// A program mounts the frontend in its own server, with a backend in the same process.
func Example() {
	clock := backends.New("clock")
	backends.AddTool(clock, backends.Tool{Name: "tick"}, func(context.Context, struct{}) (string, error) { return "tock", nil })

	front, err := frontend.New(frontend.Config{Embedded: []frontend.Backend{clock}})
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(front.Run(context.Background())) }()

	mux := http.NewServeMux()
	mux.Handle("/mcp", front)
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", mux))
}
