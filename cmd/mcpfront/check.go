package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/client"
	"github.com/mcpfront/mcpfront/frontend"
)

var errUnread = errors.New("the config is valid, but these services could not be read")

type checkCommand struct {
	Config configFlags `embed:""`
	Strict bool        `help:"Fail if there are warnings about the config. Those about size or about one tool do not count."`
	JSON   bool        `help:"Print the whole report as JSON."`
	Trial  trialFlags  `embed:""`
}

func (checkCommand) Help() string {
	return `It asks each adapted service what it offers, and each issuer for its keys. It opens no port and does not use Redis.
The exit status is 1 for a bad config, and 3 if a service or an issuer could not be read, or the call would be refused.

Examples:

	mcpfront check --config mcpfront.yaml --strict
	mcpfront check --grpc localhost:50051
	mcpfront check --openapi billing.yaml --json
	mcpfront check --config mcpfront.yaml --call refund '{"amount":500}' --claims '{"sub":"alice"}'`
}

func (c checkCommand) Validate() error {
	if c.Config.Config == "" && len(c.Config.GRPC)+len(c.Config.OpenAPI) == 0 {
		return errors.New("there is nothing to check: use --config, --grpc or --openapi")
	}
	return c.Trial.check()
}

func (c checkCommand) Run(ctx context.Context) error {
	p, err := load(c.Config.source())
	if err != nil {
		return err
	}
	// The report says all that the log would.
	if p.level.Level() > slog.LevelDebug {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	if c.Trial.Call != "" {
		return c.explainCall(ctx, p)
	}
	report, err := p.check(ctx, nil, func(*frontend.Frontend) error { return nil })
	if err != nil {
		return err
	}
	if c.JSON {
		return errors.Join(client.PrintJSON(os.Stdout, report), c.verdict(report))
	}
	if err := errors.Join(printReport(os.Stdout, report), c.verdict(report)); err != nil {
		return err
	}
	_, err = fmt.Println("The config is valid.")
	return err
}

// verdict returns why the check fails, or nil. Warnings under --strict come before a service
// that is down, so that a script which tolerates the status of the second still notices the first.
func (c checkCommand) verdict(report checkReport) error {
	if len(report.Problems) > 0 {
		return errors.New(strings.Join(report.Problems, "\n"))
	}
	unread := strings.Join(report.Unread, ", ")
	if warnings := len(report.configWarnings()); c.Strict && warnings > 0 {
		failure := count(warnings, "warning") + " about the config (--strict)"
		if unread != "" {
			failure += ", and these services could not be read: " + unread
		}
		return errors.New(failure)
	}
	if unread != "" {
		return fmt.Errorf("%w: %s", errUnread, unread)
	}
	return nil
}
