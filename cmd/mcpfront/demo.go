package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/examples/blog"
	"github.com/mcpfront/mcpfront/examples/shop"
	"github.com/mcpfront/mcpfront/frontend"
)

// demoPatience bounds the wait for the example backends, which need Redis if one is set.
const demoPatience = 5 * time.Second

type demoCommand struct {
	Config   configFlags   `embed:""`
	Frontend frontendFlags `embed:""`
	Backends backendFlags  `embed:""`
	Stdio    bool          `help:"Serve on standard input and output, and open no port."`
}

func (demoCommand) Help() string {
	return `The backends are a shop (inventory, orders, payments, products) and a blog.

Examples:

	mcpfront demo
	mcpfront demo --stdio
	mcpfront demo --register 127.0.0.1:9001`
}

func (c demoCommand) Validate() error {
	switch only := len(c.Backends.Register) > 0; {
	case only && c.Stdio:
		return errors.New("--register and --stdio cannot be used together")
	case only && len(c.Config.GRPC)+len(c.Config.OpenAPI) > 0:
		return errors.New(`--register runs only the example backends: give --grpc and --openapi to "mcpfront adapt"`)
	}
	return nil
}

func (c demoCommand) Run(ctx context.Context) error {
	p, err := load(c.Config.source(c.Frontend.keys(), c.Backends.keys()))
	if err != nil {
		return err
	}
	examples := append(shop.Backends(), blog.New())
	switch {
	case c.Stdio:
		var embedded []frontend.Backend
		for _, example := range examples {
			embedded = append(embedded, example)
		}
		return p.serveStdio(ctx, embedded)
	case len(p.settings.Register) > 0:
		return p.run(ctx, "mcpfront-demo", func() error { return p.serveExamples(ctx, examples) })
	}
	return p.run(ctx, frontendService, func() error { return p.serveDemo(ctx, examples) })
}

func (p *process) serveExamples(ctx context.Context, examples []*backends.Backend) error {
	host, err := newBackendHost(p.settings)
	if err != nil {
		return err
	}
	host.announce(len(examples))
	return host.serveAll(ctx, examples, func() {})
}

// serveDemo runs a frontend, and the examples as backends that register with it like any other.
func (p *process) serveDemo(ctx context.Context, examples []*backends.Backend) error {
	if p.settings.RegistryListen == config.Off {
		return errors.New("the example backends need the registry: registry_listen cannot be off")
	}
	own := frontend.RegistryToken{Token: rand.Text() + rand.Text()}
	for _, example := range examples {
		own.Backends = append(own.Backends, example.Name())
	}
	var guarded bool
	r, err := p.newReplica(os.Stdout, func(c *frontend.Config) {
		if guarded = guarded || c.RegistryTokens != nil; guarded {
			c.RegistryTokens = append(slices.Clone(c.RegistryTokens), own)
		}
		// With these entries, a setting that is meant for an example is no warning before that has registered.
		for _, name := range own.Backends {
			if _, configured := c.Backends[name]; !configured {
				c.Backends[name] = frontend.BackendSettings{}
			}
		}
	})
	if err != nil {
		return err
	}
	ports, err := openPorts(p.settings, listenTCP)
	if err != nil {
		return err
	}
	where, settings := endpointsOf(p.settings, ports), *p.settings
	settings.Register, settings.RegisterToken = []string{where.registry}, own.Token
	host, err := newBackendHost(&settings)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	// Neither a client nor a probe sees the demo before its tools are there.
	starting, started := context.WithTimeout(ctx, demoPatience)
	defer started()
	group.Go(func() error { return host.serveAll(delayed(ctx, settings.Core.Limits.DrainDelay), examples, started) })
	ports.MCP = heldListener{ports.MCP, starting.Done()}
	if ports.Admin != nil {
		ports.Admin = heldListener{ports.Admin, starting.Done()}
	}
	group.Go(func() error {
		return r.serve(ctx, ports, func(context.Context) {
			<-starting.Done()
			if settings.LogFormat != "json" && ctx.Err() == nil {
				printFirstSteps(where)
			}
		})
	})
	return group.Wait()
}

// delayed returns a context that ends some time after ctx.
func delayed(ctx context.Context, delay time.Duration) context.Context {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(delay, cancel) })
	return later
}

func printFirstSteps(where endpoints) {
	option := ""
	if where.mcp != defaultURL {
		option = " --url " + where.mcp
	}
	fmt.Fprintf(stderr, firstSteps, where.mcp, os.Args[0], option)
	if where.admin != "" {
		fmt.Fprintf(stderr, "The status page is at %s\n\n", where.admin)
	}
}

const firstSteps = `
The demo serves MCP at %[1]s. In another terminal:

  %[2]s tools%[3]s
  %[2]s call getStockByProduct productCode=COMIC_BOOKS%[3]s

Or give an MCP client this entry:

  {"mcpServers": {"demo": {"type": "http", "url": "%[1]s"}}}

`
