// Command backend is the service of the fleet tests. Its tools all do what
// their arguments say, and print a line for each labelled call.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/mcpfront/mcpfront/backends"
)

type order struct {
	Label   string   `json:"label,omitzero" description:"Printed when the call starts"`
	Confirm bool     `json:"confirm,omitzero" description:"Ask the user first"`
	Touch   []string `json:"touch,omitzero" description:"URIs to report as changed at the end"`
	Offer   string   `json:"offer,omitzero" description:"A tool to add"`
	Ms      int      `json:"ms,omitzero" description:"How long to take"`
}

type answer struct {
	Backend string `json:"backend"`
	Release string `json:"release"`
}

type service struct {
	backend *backends.Backend
	release string
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	name := flag.String("name", "work", "the backend's name, and the scheme of its URIs")
	tools := flag.String("tools", "count", "the tools' names, separated by commas")
	release := flag.String("release", "1", "goes into each tool's description and answer")
	register := flag.String("register", "", "registry addresses, separated by commas")
	jobs := flag.Bool("jobs", false, "add the tools whose calls are tasks")
	flag.Parse()

	s := service{backend: backends.New(*name), release: *release}
	s.backend.AddPrefix(backends.Prefix{URI: *name + "://"}, nil)
	for tool := range strings.SplitSeq(*tools, ",") {
		s.offer(tool)
	}
	var drain time.Duration
	if *jobs {
		addJobs(s.backend)
		drain = jobsDrain
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	return s.backend.Serve(ctx, backends.Config{Register: strings.Split(*register, ","), Drain: drain})
}

func (s service) offer(name string) {
	backends.AddTool(s.backend, backends.Tool{Name: name, Description: "Release " + s.release}, s.carryOut)
}

func (s service) carryOut(ctx context.Context, in order) (answer, error) {
	if in.Confirm {
		if err := backends.Confirm(ctx, "Go on?"); err != nil {
			return answer{}, err
		}
	}
	if in.Label != "" {
		fmt.Println("started", in.Label)
	}
	select {
	case <-time.After(time.Duration(in.Ms) * time.Millisecond):
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
	for _, uri := range in.Touch {
		s.backend.NotifyResource(ctx, uri)
	}
	if in.Offer != "" {
		s.offer(in.Offer)
	}
	return answer{Backend: s.backend.Name(), Release: s.release}, nil
}
