package cli_test

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// onTerminal runs a client command on a pseudo-terminal, and returns what that showed.
func onTerminal(s *server, status int, typed string, args ...string) string {
	t := s.t
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	fronttest.Check(t, err)
	defer screen.Close()
	fronttest.Check(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	fronttest.Check(t, err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	fronttest.Check(t, err)
	command := env{"MCPFRONT_URL=" + s.URL()}.command(t, args...)
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	process := testenv.StartCommand(t, command)
	terminal.Close()
	_, err = screen.WriteString(typed)
	fronttest.Check(t, err)
	got := process.Wait()
	shown, _ := io.ReadAll(screen) // A closed terminal reads as an error.
	if got != status {
		t.Fatalf("exit status %d, want %d: %s", got, status, shown)
	}
	return string(shown)
}

func TestTerminalShowsProgressAndQuestions(t *testing.T) {
	t.Parallel()
	demo := start(t, "demo")
	if shown := onTerminal(demo, 0, "", "call", "recountStock", "seconds=0.2"); !strings.Contains(shown, "100% shelf 4 of 4\r\x1b[K{") {
		t.Errorf("want a full bar that is erased before the result: %q", shown)
	}
	if shown := onTerminal(demo, 0, "", "call", "exportOrders", "seconds=4"); !regexp.MustCompile(`\[#+ +\]  \d\d% exported \d of 4`).MatchString(shown) {
		t.Errorf("want a task's bar: %q", shown)
	}
	demo.client("call", "recountStock", "seconds=0.2").want(0).without("shelf")
	if shown := onTerminal(demo, 3, "n\n", "call", "cancelOrder", "orderId=ORD-1002"); !strings.Contains(shown, "Cancel order ORD-1002") {
		t.Errorf("want the question: %q", shown)
	}
	onTerminal(demo, 0, "y\n", "call", "cancelOrder", "orderId=ORD-1002")
}

func TestServerTextCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	config := fmt.Sprintf(`backends: [{name: health, grpc: {target: "%s"}, descriptions: {%s: "a\e[2Jb"}}]`, startHealthService(t), healthTool)
	front := start(t, "serve", "--config", testenv.WriteFile(t, "front.yaml", config))
	if shown := onTerminal(front, 0, "", "tools"); !strings.Contains(shown, "a\uFFFD[2Jb") {
		t.Errorf("want the escape character replaced: %q", shown)
	}
}
