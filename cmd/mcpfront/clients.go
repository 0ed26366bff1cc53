package main

import (
	"cmp"
	"context"
	"os"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/client"
)

const defaultURL = "http://127.0.0.1:9000/mcp"

type clientFlags struct {
	URL   string `env:"MCPFRONT_URL" placeholder:"http://127.0.0.1:9000/mcp" help:"The MCP endpoint."`
	Token string `env:"MCPFRONT_TOKEN" placeholder:"TOKEN" help:"A bearer token."`
	JSON  bool   `help:"Print what the server sent, as JSON."`
}

func (f clientFlags) client() *client.Client {
	return &client.Client{
		URL: cmp.Or(f.URL, defaultURL), Token: f.Token, JSON: f.JSON, Version: buildVersion(),
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr,
	}
}

type toolsCommand struct {
	Search *string     `placeholder:"QUERY" help:"Show what a model would find with this query, on an endpoint with search."`
	Server clientFlags `embed:""`
}

func (toolsCommand) Help() string {
	return `Examples:

	mcpfront tools
	mcpfront tools --search "list the pods in a namespace"
	mcpfront tools --url https://mcp.example.com/mcp --json`
}

func (c toolsCommand) Run(ctx context.Context) error { return c.Server.client().Tools(ctx, c.Search) }

type callCommand struct {
	Tool      string      `arg:"" help:"The tool's name."`
	Arguments []string    `arg:"" optional:"" sep:"none" help:"NAME=VALUE pairs, one JSON object, or - for an object on standard input."`
	Server    clientFlags `embed:""`
	Yes       bool        `short:"y" help:"Say yes when the tool asks for confirmation."`
}

func (callCommand) Help() string {
	return `The exit status is 3 if the tool reports an error, and 1 if the call fails.

Examples:

	mcpfront call getStockByProduct productCode=COMIC_BOOKS
	mcpfront call reserveStock '{"productCode":"COMIC_BOOKS","quantity":2}' --json`
}

func (c callCommand) Run(ctx context.Context) error {
	return c.Server.client().Call(ctx, c.Tool, c.Arguments, c.Yes)
}

type listenCommand struct {
	URIs   []string    `arg:"" name:"uri" optional:"" sep:"none" help:"Resources to follow. With none: the lists of tools, prompts and resources."`
	Server clientFlags `embed:""`
}

func (listenCommand) Help() string {
	return `Examples:

	mcpfront listen stock://COMIC_BOOKS blog://latest
	mcpfront listen --json`
}

func (c listenCommand) Run(ctx context.Context) error { return c.Server.client().Listen(ctx, c.URIs) }
