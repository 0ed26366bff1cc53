package client

import (
	"bufio"
	"context"
	stdjson "encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type answerFunc = func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error)

// answerer fills in a tool's forms. It is nil when nobody is there to ask.
func (c *Client) answerer(yes bool, bar progressBar) answerFunc {
	if !yes && columns(c.In) == 0 {
		return nil
	}
	var turn sync.Mutex
	asker := asker{client: c, lines: bufio.NewScanner(c.In), yes: yes}
	return func(ctx context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		turn.Lock()
		defer turn.Unlock()
		bar.erase()
		var form objectSchema
		schema, err := json.Marshal(request.Params.RequestedSchema)
		if err == nil {
			err = json.Unmarshal(schema, &form)
		}
		if err != nil {
			return nil, fmt.Errorf("read the tool's form: %w", err)
		}
		return asker.fill(ctx, request.Params.Message, form)
	}
}

type asker struct {
	client *Client
	lines  *bufio.Scanner
	yes    bool
}

func (a asker) fill(ctx context.Context, question string, form objectSchema) (*mcp.ElicitResult, error) {
	if !a.yes {
		if answer := strings.ToLower(a.ask(ctx, printable(question)+" [y/N] ")); answer != "y" && answer != "yes" {
			return &mcp.ElicitResult{Action: "decline"}, ctx.Err()
		}
	}
	values := map[string]any{}
	for _, name := range form.names() {
		switch {
		case len(form.Properties) == 1 && form.allows(name, "boolean"):
			values[name] = true
		case !a.yes:
			if text := a.ask(ctx, OneLine(name)+": "); text != "" {
				values[name] = typed(form, name, text)
			}
		case form.requires(name):
			return nil, fmt.Errorf("the tool asks for %q, which --yes cannot answer: run this on a terminal, without --yes", name)
		}
	}
	return &mcp.ElicitResult{Action: "accept", Content: values}, ctx.Err()
}

// typed gives text the form in which the SDK checks it against the schema.
func typed(form objectSchema, name, text string) (value any) {
	encoded, err := form.value(name, text)
	if err != nil || stdjson.Unmarshal(encoded, &value) != nil {
		return text
	}
	return value
}

// ask returns the next line. A read cannot be interrupted, so when ctx ends it
// is left to the process's exit.
func (a asker) ask(ctx context.Context, prompt string) string {
	if ctx.Err() != nil {
		return ""
	}
	_, _ = fmt.Fprint(a.client.Err, prompt)
	line := make(chan string, 1)
	go func() {
		a.lines.Scan()
		line <- strings.TrimSpace(a.lines.Text())
	}()
	select {
	case text := <-line:
		return text
	case <-ctx.Done():
		return ""
	}
}
