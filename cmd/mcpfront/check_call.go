package main

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/client"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/status"
)

// trialFlags describe a call that check is to explain.
type trialFlags struct {
	Call      string   `placeholder:"TOOL" help:"Say what would happen to a call of this tool, and why, without calling anything."`
	Arguments []string `arg:"" optional:"" sep:"none" help:"With --call: NAME=VALUE pairs, one JSON object, or - for an object on standard input."`
	Claims    string   `placeholder:"JSON" help:"With --call: the claims of the caller's token, or {\"sub\":\"NAME\"} for a static token."`
	Backend   string   `placeholder:"NAME" help:"With --call: suppose that this backend, which registers itself, has the tool."`
}

func (f trialFlags) check() error {
	switch claims := jsontext.Value(f.Claims); {
	case f.Call == "" && (len(f.Arguments) > 0 || f.Claims != "" || f.Backend != ""):
		return errors.New("arguments, --claims and --backend go with --call TOOL; a config file goes after --config")
	case f.Claims != "" && (!claims.IsValid() || claims.Kind() != '{'):
		return errors.New(`--claims must be a JSON object, such as '{"sub":"alice","groups":["sre"]}'`)
	}
	return nil
}

// explainCall ends with client.ErrTool unless the call would go on.
func (c checkCommand) explainCall(ctx context.Context, p *process) error {
	arguments, err := (&client.Client{In: os.Stdin}).Untyped(c.Trial.Arguments)
	if err != nil {
		return err
	}
	standIns, err := c.Trial.standIns(p.settings)
	if err != nil {
		return err
	}
	var told status.Explanation
	report, err := p.check(ctx, standIns, func(front *frontend.Frontend) (err error) {
		told, err = front.Explain(ctx, c.Trial.Call, []byte(arguments), []byte(c.Trial.Claims))
		return err
	})
	switch {
	case err != nil:
		return err
	case told.Tool == "" && len(report.Unread) > 0:
		return fmt.Errorf("%w: %s", errUnread, strings.Join(report.Unread, ", "))
	case told.Tool == "":
		return fmt.Errorf("no adapted service has a tool %q that clients can call; if a backend that registers itself has it, name that with --backend", c.Trial.Call)
	case c.JSON:
		err = client.PrintJSON(os.Stdout, told)
	default:
		_, err = fmt.Print(c.Trial.words(told, report))
	}
	if err == nil && told.Refusal != "" {
		return client.ErrTool
	} else if err == nil && c.Strict {
		return c.verdict(report)
	}
	return err
}

// standIns returns a backend with the tool, if --backend asks for one. Its tool takes any arguments, and gives no hints.
func (f trialFlags) standIns(s *config.Settings) ([]frontend.Backend, error) {
	if f.Backend == "" {
		return nil, nil
	}
	var entry config.Backend
	if i := slices.IndexFunc(s.Backends, func(b config.Backend) bool { return b.Name == f.Backend }); i >= 0 {
		entry = s.Backends[i]
	}
	name, prefixed := strings.CutPrefix(f.Call, entry.Settings.Prefix)
	if err := cmp.Or(contract.CheckName(f.Backend, contract.MaxBackendName), contract.CheckName(name, contract.MaxName)); err != nil {
		return nil, fmt.Errorf("%w: --backend and --call: %w", client.ErrArguments, err)
	} else if !prefixed {
		return nil, fmt.Errorf("%w: the tools of backend %q have the prefix %q", client.ErrArguments, f.Backend, entry.Settings.Prefix)
	} else if entry.IsAdapter() {
		return nil, fmt.Errorf("%w: backend %q is adapted, so its tools are known without --backend", client.ErrArguments, f.Backend)
	}
	standIn := backends.New(f.Backend)
	backends.AddTool(standIn, backends.Tool{Name: name}, func(context.Context, stdjson.RawMessage) (string, error) {
		return "", errors.New("a check calls nothing")
	})
	return []frontend.Backend{standIn}, nil
}

// pending words the steps in which a guard or a person would decide.
var pending = map[string]string{"guard_call": "would ask", "confirm": "would ask the person", "guard_result": "would show the result to"}

func (f trialFlags) words(told status.Explanation, report checkReport) string {
	var text strings.Builder
	// A stand-in has one tool and no schema, so the warnings would be wrong.
	if f.Backend == "" {
		for _, warning := range report.configWarnings() {
			fmt.Fprintf(&text, "warning: %s\n", client.OneLine(warning))
		}
	}
	caller := cmp.Or(told.Subject, "no subject")
	if told.Issuer != "" {
		caller += " of " + told.Issuer
	}
	fmt.Fprintf(&text, "caller: %s; scopes: %s\n", client.OneLine(caller), client.OneLine(cmp.Or(strings.Join(told.Scopes, " "), "none")))
	fmt.Fprintf(&text, "tool: %s of %s\n", told.Tool, told.Backend)
	if f.Backend != "" {
		text.WriteString("note: its schema, scopes and hints are not known here, so it takes any arguments and counts as destructive\n")
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	end := "The call would run with"
	for _, step := range told.Steps {
		what := strings.TrimSuffix(step.Decision+": "+step.Detail, ": ")
		if step.Decision == "" {
			what = strings.TrimSpace(pending[step.Step] + " " + step.Detail)
		}
		if step.Decision == "" && step.Step != "guard_result" {
			end = "If they allow it, the call would run with"
		}
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", client.OneLine(step.Policy), step.Step, client.OneLine(what)) // A Builder takes every write.
	}
	_ = table.Flush()
	if told.Refusal != "" {
		return text.String() + "The call would be refused: " + client.OneLine(strings.TrimPrefix(told.Refusal, "the call did not run: ")) + "\n"
	}
	return text.String() + end + " " + client.OneLine(string(told.Arguments)) + "\n"
}
