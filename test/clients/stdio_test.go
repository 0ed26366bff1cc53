package clients

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// program is a server on stdio.
type program struct {
	*testenv.Process
	t   *testing.T
	in  io.WriteCloser
	out *fronttest.Response
}

// probeProgram runs the probe through the library's ServeStdio.
func probeProgram(t *testing.T) *exec.Cmd {
	self, err := os.Executable()
	fronttest.Check(t, err)
	command := exec.Command(self)
	command.Env = append(os.Environ(), programVariable+"=1")
	return command
}

func demoProgram(t *testing.T) *exec.Cmd {
	return testenv.Command(t, testenv.Build(t, "cmd/mcpfront"), "demo", "--stdio")
}

func startProgram(t *testing.T, command *exec.Cmd) *program {
	t.Parallel()
	in, err := command.StdinPipe()
	fronttest.Check(t, err)
	output, childs, err := os.Pipe()
	fronttest.Check(t, err)
	defer childs.Close()
	command.Stdout = childs
	return &program{testenv.StartCommand(t, command), t, in, fronttest.NewLines(t, output)}
}

func (p *program) write(line string) *fronttest.Response {
	p.t.Helper()
	_, err := io.WriteString(p.in, line+"\n")
	fronttest.Check(p.t, err)
	return p.out
}

// send sends a 2026-07-28 request that asks for progress.
func (p *program) send(id, method, members string) *fronttest.Response {
	p.t.Helper()
	_, body := fronttest.Client{ID: id, Meta: `"progressToken":` + id}.Modern(method, members)
	return p.write(body)
}

func (p *program) call(id, tool, arguments string) *fronttest.Response {
	p.t.Helper()
	return p.send(id, "tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments))
}

func (p *program) legacy(id, method, members string) *fronttest.Response {
	p.t.Helper()
	return p.write(fronttest.Envelope(id, method, members))
}

// exits checks that nothing more is written, and that the status is 0.
func (p *program) exits() {
	p.t.Helper()
	p.out.Next().IsEnd()
	if status := p.Wait(); status != 0 {
		p.t.Errorf("the exit status is %d", status)
	}
}

func TestStdioRequestsRunConcurrentlyAndCanBeCancelled(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	p.call("1", "hold", "{}").Next().Has("notifications/progress")
	p.call("2", "echo", `{"text":"hi"}`).Next().Succeeded(`"id":2,`, `"resultType":"complete"`)
	p.legacy("", "notifications/cancelled", `"requestId":1`)
	p.call("3", "outcome", "{}").Next().Succeeded(`"id":3,`, "cancelled")
	p.in.Close()
	p.exits()
}

func TestStdioNeedsNoScope(t *testing.T) {
	startProgram(t, probeProgram(t)).call("1", "guarded", `{"text":"hi"}`).Next().Succeeded("hi")
}

func TestStdioSubscriptionsShareTheOutput(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	for _, id := range []string{"1", `"two"`} {
		p.send(id, "subscriptions/listen", `"notifications":{"resourceSubscriptions":["note://a"]}`).Next().Has("acknowledged", `subscriptionId":`+id)
	}
	p.call("3", "touch", `{"text":"note://a"}`)
	p.read(3).Has(`"id":3,`, `subscriptionId":1}`, `subscriptionId":"two"}`)

	p.legacy("", "notifications/cancelled", `"requestId":1`)
	p.call("4", "touch", `{"text":"note://a"}`)
	p.read(2).Has(`"id":4,`, `subscriptionId":"two"}`)

	p.in.Close()
	p.out.Next().Has("notifications/cancelled", `"requestId":"two"`)
	p.out.Next().Succeeded(`"id":"two"`)
	p.exits()
}

// read joins messages whose order is open.
func (p *program) read(count int) fronttest.Message {
	all := p.out.Next()
	for range count - 1 {
		all.Text += p.out.Next().Text
	}
	return all
}

func TestStrayOutputGoesToStandardError(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	p.call("1", "print", "{}").Next().Succeeded("printed")
	p.in.Close()
	p.exits()
	for _, stray := range []string{"stray from Go", "stray from the descriptor", "stray from a child"} {
		p.WaitLog(stray)
	}
}

func TestBadLineGetsAnErrorAndTheNextOneWorks(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	p.write(`{"jsonrpc":`).Next().Failed(-32700)
	p.write(`{"jsonrpc":"2.0","id":null,"method":"ping"}`).Next().Failed(-32600)
	p.write(strings.Repeat("[", 200)).Next().Failed(-32600, "max_json_depth")
	p.call("1", "echo", `{"text":"`+strings.Repeat("x", 5<<20)+`"}`).Next().Failed(-32600, "max_message_bytes")
	large := strings.Repeat("x", 3<<20)
	p.call("2", "echo", `{"text":"`+large+`"}`).Next().Succeeded(large)
	p.call("3", "echo", "{\"text\":\"a\\nb\u0085\u2028\u2029\"}").Next().Succeeded(`"a\nb\u0085\u2028\u2029"`)
	p.write("\r\n\ufeff" + fronttest.Envelope("4", "ping", "") + "\r").Next().Has(`"id":4,"result":{}`)
}

func TestOversizedLineIsRefusedUnderAnIDAtItsEnd(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	start := `{"params":{"name":"echo","arguments":{"text":"` + strings.Repeat("x", 5<<20) + `","id":1}}`
	for end, want := range map[string]string{
		`,"method":"tools/call","jsonrpc":"2.0","id":7}`:                    `7`,
		`, "id": "a\"b", "method": "tools/call", "jsonrpc": "2.0" }` + "\r": `"a\"b"`,
		`}`: ``,
	} {
		answer := p.write(start + end).Next()
		if answer.Failed(-32600, "max_message_bytes"); string(answer.ID) != want {
			t.Errorf("a line that ends in %s was refused under the id %s", end, answer.ID)
		}
	}
}

func TestRequestsThatWereReadAreAnsweredAfterTheInputCloses(t *testing.T) {
	p := startProgram(t, demoProgram(t))
	p.legacy("1", "initialize", hello(newest, answersAll))
	p.legacy("2", "tools/call", `"name":"recountStock","arguments":{"seconds":0.5}`)
	p.legacy("3", "tools/call", `"name":"cancelOrder","arguments":{"orderId":"ORD-1002"}`)
	_, last := fronttest.Client{ID: "4"}.Modern("tools/call", `"name":"get_post","arguments":{"id":1}`)
	_, err := io.WriteString(p.in, last)
	fronttest.Check(t, err)
	p.in.Close()

	answers := map[string]fronttest.Message{}
	for range 4 {
		answer := p.out.Answer()
		answers[string(answer.ID)] = answer
	}
	answers["1"].Succeeded(newest)
	answers["2"].Succeeded(`"units":763`)
	answers["3"].ToolError()
	answers["4"].Succeeded(`"structuredContent":{"id":1`)
	p.exits()
}

func TestLegacyClientOnStdio(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	p.legacy("1", "initialize", hello("2025-03-26", answersAll)).Next().Succeeded(`"protocolVersion":"2025-03-26"`)
	p.legacy("", "notifications/initialized", "")
	p.legacy("2", "logging/setLevel", `"level":"error"`).Next().Has(`"result":{}}`)
	p.legacy("3", "tools/call", `"name":"log"`).Next().Has("notifications/message", "ERROR")
	p.out.Next().Succeeded().Lacks("resultType")

	question := p.legacy("4", "tools/call", `"name":"confirm"`).Next().Has("elicitation/create")
	p.write(reply(question, yes)).Next().Succeeded("confirmed")

	p.legacy("5", "tools/call", `"name":"grow"`)
	p.read(2).Has(`"id":5,`, "notifications/tools/list_changed")
	p.write(batch(fronttest.Envelope("6", "ping", ""), fronttest.Envelope("7", "ping", ""))).Next().Has(`[{"jsonrpc":"2.0","id":6,`, `"id":7,`)

	p.legacy("8", "tools/call", hold).Next().Has("notifications/progress")
	p.legacy("", "notifications/cancelled", `"requestId":8`)
	p.legacy("9", "tools/call", `"name":"outcome"`).Next().Succeeded(`"id":9,`, "cancelled")
	p.Stop()
	p.exits()
}

func TestFullPipelineStillReadsItsInput(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	p.legacy("0", "initialize", hello(newest, answersAll)).Next().Succeeded()
	for id := range 1024 {
		p.legacy(fmt.Sprint(id+1), "tools/call", `"name":"confirm"`).Next().Has("elicitation/create")
	}
	p.legacy(`"over"`, "ping", "").Next().Failed(503, "limit on stdio")
	p.in.Close()
	for range 1024 {
		p.out.Next().ToolError("gone")
	}
	p.exits()
}

func TestStdioOpensNoSocket(t *testing.T) {
	if runtime.GOOS != "linux" {
		testenv.Skip(t, "it needs /proc")
	}
	command := demoProgram(t)
	p := startProgram(t, command)
	p.call("1", "getStockByProduct", `{"productCode":"COMIC_BOOKS"}`).Next().Succeeded(`{"available":600}`)
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", command.Process.Pid))
	if len(descriptors) == 0 {
		t.Fatal("the process has no descriptors")
	}
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
			t.Errorf("%s is a socket", descriptor)
		}
	}
}
