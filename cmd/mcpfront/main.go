// Command mcpfront puts one MCP URL in front of a company's services.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/client"
)

// version is set by the linker for a release.
var version string

// The exit statuses, besides 0.
const (
	exitFailure = 1
	exitUsage   = 2
	// exitRemote says that mcpfront did its part, and a tool or a service did not.
	exitRemote = 3
)

type commands struct {
	Serve      serveCommand      `cmd:"" help:"Run a frontend."`
	Demo       demoCommand       `cmd:"" help:"Run a frontend with example backends."`
	Stdio      stdioCommand      `cmd:"" help:"Run a frontend on standard input and output."`
	Adapt      adaptCommand      `cmd:"" help:"Run adapters as their own process."`
	Check      checkCommand      `cmd:"" help:"Validate a config and print the tools that it would publish."`
	Tools      toolsCommand      `cmd:"" help:"List the tools of an MCP server."`
	Call       callCommand       `cmd:"" help:"Call a tool."`
	Listen     listenCommand     `cmd:"" help:"Print changes as they happen."`
	Completion completionCommand `cmd:"" help:"Print a shell's completion script."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `One MCP URL in front of your gRPC, REST and MCP services.

Examples:

	mcpfront demo
	mcpfront serve --grpc localhost:50051
	mcpfront call getStockByProduct productCode=COMIC_BOOKS`

func main() {
	exit(run(os.Args[1:]))
}

func run(args []string) int {
	parser := kong.Must(&commands{}, kong.Name("mcpfront"), kong.Description(description),
		kong.Vars{"version": "mcpfront " + buildVersion()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}))
	answerShell(parser)
	if len(args) == 0 {
		args = []string{"help"}
	}
	if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	command, err := parser.Parse(args)
	if err == nil {
		err = refuseSecondConfig(command)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "mcpfront: %v\nRun \"mcpfront --help\" for usage.\n", err)
		return exitUsage
	}
	command.BindTo(untilSignal(), (*context.Context)(nil))
	return report(command.Run())
}

// report prints a command's error, and returns its exit status.
func report(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, client.ErrTool):
		return exitRemote
	}
	fmt.Fprintln(stderr, "mcpfront:", err)
	switch {
	case errors.Is(err, errUnread):
		return exitRemote
	case errors.Is(err, client.ErrArguments):
		return exitUsage
	}
	return exitFailure
}

// sameSignal is the time within which a repeated signal counts as one.
const sameSignal = 5 * time.Millisecond

// untilSignal returns a context that the first signal ends. The second ends the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		first, at := <-signals, time.Now()
		cancel(errors.New("interrupted"))
		// Programs such as timeout signal both the process and its group.
		for next := <-signals; next == first && time.Since(at) < sameSignal; {
			next = <-signals
		}
		flushAudit()
		exit(report(errors.New("stopped by a second signal, without finishing the drain")))
	}()
	return ctx
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
