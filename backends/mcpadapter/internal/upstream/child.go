package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// grace is how long a child has to end after its input is closed, and again after SIGTERM.
	grace = 2 * time.Second
	// writeTimeout gives up on a child that has stopped reading.
	writeTimeout = time.Minute
	// maxLogLine cuts what a child prints.
	maxLogLine = 500
)

// child is a server that runs as a command. Unlike the SDK's transport, it gets
// past lines that are not MCP, and stops the processes that the command started.
type child struct {
	config        Config
	command       *exec.Cmd
	stdin, stdout *os.File
	lines         *bufio.Scanner
	writing       chan struct{}
	stop          func()

	// exited is closed once the process has ended.
	exited chan struct{}
	// hungUp is set when its output ended before it was told to stop.
	hungUp, stopping atomic.Bool
	lastWords        atomic.Pointer[string]
}

func startChild(config Config) (*child, error) {
	command := exec.Command(config.Command[0], config.Command[1:]...)
	command.Dir, command.WaitDelay = config.Dir, time.Second
	command.Env = []string{} // Nil would inherit everything.
	for name, value := range config.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	isolate(command)
	c := &child{config: config, command: command, writing: make(chan struct{}, 1), exited: make(chan struct{})}
	printed := &stderr{child: c}
	command.Stderr = printed
	if err := c.start(); err != nil {
		if strings.Contains(config.Command[0], " ") {
			err = fmt.Errorf("%w; command is a list, with each argument an item of its own", err)
		}
		return nil, fmt.Errorf("start the command: %w", err)
	}
	c.lines = bufio.NewScanner(c.stdout)
	c.lines.Buffer(nil, config.MaxMessageBytes)
	c.stop = sync.OnceFunc(c.terminate)
	go func() {
		defer close(c.exited)
		_ = command.Wait() // ProcessState has the outcome.
		printed.flush()
		signalGroup(command.Process, syscall.SIGKILL)
	}()
	return c, nil
}

// start uses pipes of its own: those of [exec.Cmd] close at the exit, with the last answer unread.
func (c *child) start() error {
	input, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	stdout, output, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}
	defer output.Close()
	c.command.Stdin, c.command.Stdout, c.stdin, c.stdout = input, output, stdin, stdout
	if err := c.command.Start(); err != nil {
		return errors.Join(err, stdin.Close(), stdout.Close())
	}
	return nil
}

func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(c.lines.Bytes(), []byte("\uFEFF")))
		if message, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
			return message, nil
		}
		c.log("stdout", line)
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, tooLarge(c.config.MaxMessageBytes)
	}
	c.noteHangUp()
	return nil, cmp.Or(c.lines.Err(), io.EOF)
}

func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	_ = c.stdin.SetWriteDeadline(time.Now().Add(writeTimeout)) // Not every system has deadlines for pipes.
	if _, err = c.stdin.Write(append(line, '\n')); errors.Is(err, syscall.EPIPE) {
		c.noteHangUp()
	}
	return err
}

func (c *child) noteHangUp() {
	if !c.stopping.Load() {
		c.hungUp.Store(true)
	}
}

// Close returns once the child has ended.
func (c *child) Close() error {
	c.stop()
	return nil
}

func (c *child) terminate() {
	c.stopping.Store(true)
	defer c.stdout.Close()
	_ = c.stdin.Close() // If that fails, the signals follow.
	for _, next := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-c.exited:
			return
		case <-time.After(grace):
			signalGroup(c.command.Process, next)
		}
	}
	<-c.exited
}

// failure says how the child ended, or is nil if it did not end by itself.
func (c *child) failure() error {
	if !c.hungUp.Load() {
		return nil
	}
	c.stop()
	text := fmt.Sprintf("the command ended (%s)", c.command.ProcessState)
	if last := c.lastWords.Load(); last != nil {
		text += fmt.Sprintf("; it last printed %q", *last)
	}
	if _, ok := c.config.Env["PATH"]; !ok && c.command.ProcessState.ExitCode() == exitNotFound {
		text += "; it has no PATH unless env gives it one"
	}
	return errors.New(text)
}

// exitNotFound is how a shell, or env in a script's first line, says that a program is missing.
const exitNotFound = 127

func (c *child) log(stream string, line []byte) {
	if len(line) > 0 {
		text := string(line[:min(len(line), maxLogLine)])
		c.lastWords.Store(&text)
		c.config.Logger.Info("the command printed", stream, text)
	}
}

// stderr logs what a child writes there, line by line.
type stderr struct {
	child *child
	line  []byte
}

func (s *stderr) Write(output []byte) (int, error) {
	for part := range bytes.Lines(output) {
		s.line = append(s.line, part[:min(len(part), maxLogLine-len(s.line))]...)
		if part[len(part)-1] == '\n' {
			s.flush()
		}
	}
	return len(output), nil
}

func (s *stderr) flush() {
	s.child.log("stderr", bytes.TrimSpace(s.line))
	s.line = s.line[:0]
}
