// Command backend is the service of the mixed fleet. It is compiled once with
// each release's library, so it may use only what the oldest release has.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/mcpfront/mcpfront/backends"
)

// order says what a call of the tool does, in the order of the fields.
type order struct {
	Confirm bool   `json:"confirm,omitzero" description:"Ask the user first"`
	Log     bool   `json:"log,omitzero" description:"Log a line at each level"`
	Hold    bool   `json:"hold,omitzero" description:"Report progress, then run until the call is cancelled"`
	Touch   string `json:"touch,omitzero" description:"A URI to report as changed"`
	Offer   string `json:"offer,omitzero" description:"A tool to add"`
	Refuse  string `json:"refuse,omitzero" description:"The text of a tool error"`
	Number  int64  `json:"number,omitzero" description:"Comes back in the answer"`
}

type answer struct {
	Backend string `json:"backend"`
	Caller  string `json:"caller"`
	Number  int64  `json:"number"`
}

type service struct{ *backends.Backend }

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	name := flag.String("name", "", "the name of the backend, its tool and its prompt, and the scheme of its URIs")
	register := flag.String("register", "", "a frontend's registry address")
	flag.Parse()

	s := service{backends.New(*name)}
	backends.AddTool(s.Backend, backends.Tool{Name: *name}, s.carryOut)
	s.AddResource(backends.Resource{URI: *name + "://fixed"}, read)
	s.AddTemplate(backends.Template{URITemplate: *name + "://notes/{id}", Complete: complete}, read)
	s.AddPrompt(backends.Prompt{Name: *name, Arguments: []backends.Argument{{Name: "topic"}}}, prompt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return s.Serve(ctx, backends.Config{Register: []string{*register}})
}

func (s service) carryOut(ctx context.Context, in order) (answer, error) {
	if in.Confirm {
		if err := backends.Confirm(ctx, "Go on?"); err != nil {
			return answer{}, err
		}
	}
	if in.Log {
		for _, level := range []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelError} {
			backends.Log(ctx, level, level.String())
		}
	}
	if in.Hold {
		backends.Progress(ctx, 1, 2, "holding")
		<-ctx.Done()
		fmt.Println("stopped holding", in.Number, ctx.Err())
		return answer{}, ctx.Err()
	}
	if in.Touch != "" {
		s.NotifyResource(ctx, in.Touch)
	}
	if in.Offer != "" {
		backends.AddTool(s.Backend, backends.Tool{Name: in.Offer}, s.carryOut)
	}
	if in.Refuse != "" {
		return answer{}, backends.ToolError("%s", in.Refuse)
	}
	return answer{Backend: s.Name(), Caller: backends.CallerOf(ctx).Subject, Number: in.Number}, nil
}

func read(_ context.Context, request backends.Read) ([]backends.Contents, error) {
	if request.Variables["id"] == "missing" {
		return nil, backends.ErrNotFound
	}
	return []backends.Contents{{Text: "the text of " + request.URI}}, nil
}

func complete(_ context.Context, typed backends.Completion) ([]string, error) {
	return []string{typed.Value + "-completed"}, nil
}

func prompt(_ context.Context, arguments map[string]string) ([]backends.Message, error) {
	return []backends.Message{{Content: backends.Text("Write about " + arguments["topic"])}}, nil
}
