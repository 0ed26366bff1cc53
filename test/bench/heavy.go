//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

// heavyBytes is the size of a large request or result.
const heavyBytes = 15_000_000

// heavySchemas are the input schemas of tools that answer with a few bytes.
var heavySchemas = map[string]string{
	"upload":  `{"type":"object"}`,
	"strings": `{"type":"object","properties":{"list":{"type":"array","minItems":1,"items":{"type":"string"}}}}`,
	"names":   `{"type":"object","properties":{"list":{"type":"array","items":{"type":"string","pattern":"^(?!-)([a-z0-9]+-?)+$"}}}}`,
	"filter": `{"type":"object","properties":{"filter":{"$ref":"#/$defs/f"}},"$defs":{"f":{"oneOf":[` +
		operator("and", `{"type":"array","items":{"$ref":"#/$defs/f"}}`) + "," + operator("or", `{"type":"array","items":{"$ref":"#/$defs/f"}}`) + "," +
		operator("not", `{"$ref":"#/$defs/f"}`) + "," + operator("eq", `{"type":"string"}`) + `]}}}`,
}

func operator(name, operand string) string {
	return fmt.Sprintf(`{"type":"object","properties":{"op":{"const":%q},"of":%s},"required":["op","of"]}`, name, operand)
}

func heavyResults() map[string]*pb.ToolResult {
	text := func(size int) *pb.ToolResult {
		return &pb.ToolResult{Content: []*pb.Content{{Kind: &pb.Content_Text{Text: work.Prose(work.English, size)}}}}
	}
	results := map[string]*pb.ToolResult{"download": text(heavyBytes), "report": text(500_000)}
	for name := range heavySchemas {
		results[name] = text(100)
	}
	return results
}

func heavyShop() *pb.DescribeResponse {
	described := shop()
	for name := range heavyResults() {
		described.Manifest.Tools = append(described.Manifest.Tools, &pb.Tool{Name: name, InputSchema: []byte(heavySchemas[name])})
	}
	return described
}

func list(item string, size int) string {
	return "[" + strings.Repeat(item+",", size/(len(item)+1)) + item + "]"
}

// manyMembers is an object of about heavyBytes with the shortest members.
func manyMembers() string {
	var object strings.Builder
	for i := int64(0); object.Len() < heavyBytes; i++ {
		object.WriteString(`"` + strconv.FormatInt(i, 36) + `":0,`)
	}
	return "{" + object.String() + `"":0}`
}

func (s *server) toolCall(name, arguments string) []byte {
	return s.request("tools/call", name, fmt.Sprintf(`"name":%q,"arguments":%s,`, name, arguments))
}

// legacy is a POST without the headers of 2026-07-28.
func (s *server) legacy(path, body string) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, s.address, len(body), body)
}

const legacyDownload = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"download"}}`

// calling is the load of clients that each make one call at the same time.
func calling(tool, arguments string) func(*server, int) *answers {
	return func(s *server, clients int) *answers { return s.together(clients, 1, s.toolCall(tool, arguments)) }
}

// repeating is the load of 16 clients that share a number of calls.
func repeating(tool, arguments string) func(*server, int) *answers {
	return func(s *server, calls int) *answers { return s.together(16, calls/16, s.toolCall(tool, arguments)) }
}

func (b *bench) heavyLoads() []heavyLoad {
	upload, members := `{"text":"`+strings.Repeat("x", heavyBytes)+`"}`, manyMembers()
	return append([]heavyLoad{
		{name: "a recursive oneOf, %d deep", size: 12, run: func(s *server, depth int) *answers {
			return calling("filter", `{"filter":`+strings.Repeat(`{"op":"not","of":`, depth)+`{"op":"eq"}`+strings.Repeat("}", depth+1))(s, 1)
		}},
		{name: "%d × 16 MB of numbers for strings", size: 1, run: calling("strings", `{"list":`+list("1", 16e6)+"}")},
		{name: "%d × a valid list of 16 MB", size: 1, run: calling("strings", `{"list":`+list(`"a"`, 16e6)+"}")},
		{name: "%d × 100 strings that make a pattern backtrack", size: 1, run: calling("names", `{"list":`+list(`"`+strings.Repeat("a", 53)+`!"`, 5700)+"}")},
		{name: "%d calls of 15 MB", size: 64, run: calling("upload", upload)},
		{name: "%d calls of 15 MB in 1.7 million members", size: 64, run: calling("upload", members)},
		{name: "%d such calls with a forged requestState", size: 64, run: func(s *server, clients int) *answers {
			return s.together(clients, 1, s.toolCall("upload", members+`,"requestState":"forged"`))
		}},
		{name: "%d results of 15 MB", size: 64, run: calling("download", "{}")},
		{name: "%d uploads that stall", size: 97, run: func(s *server, clients int) *answers {
			request := s.toolCall("upload", upload)
			return s.stall(clients, func(*connection) []byte { return request[:len(request)-1] })
		}},
		{name: "%d clients that read no result", size: 145, run: func(s *server, clients int) *answers {
			return s.stall(clients, func(*connection) []byte { return s.toolCall("download", "{}") })
		}},
		{name: "%d such clients over HTTP+SSE", size: 145, run: stallOverSSE},
		{name: "%d × a legacy batch of 100 results", size: 1, run: func(s *server, clients int) *answers {
			return s.together(clients, 1, s.legacy("/mcp", "["+strings.Repeat(legacyDownload+",", 99)+legacyDownload+"]"))
		}},
		{name: "%d × a batch of 8 million numbers", size: 1, run: func(s *server, clients int) *answers {
			return s.together(clients, 1, s.legacy("/mcp", list("1", 16e6)))
		}},
		{name: "%d × a listen with 4 million URIs", size: 1, run: func(s *server, clients int) *answers {
			return s.together(clients, 1, s.request("subscriptions/listen", "", `"notifications":{"resourceSubscriptions":`+list(`"a"`, 16e6)+"},"))
		}},
		{name: "%d traced results, and a collector that hangs", size: 2400, run: repeating("report", "{}"), config: "trace_content: true\n", adjust: hangingCollector},
		{name: "%d calls, and nobody reads the logs", size: 24_000, run: repeating(work.Tool, work.Arguments), adjust: unreadLogs},
	}, b.adapterLoads()...)
}

func stallOverSSE(s *server, clients int) *answers {
	return s.stall(clients, func(stream *connection) []byte {
		events := bufio.NewReader(stream.send(fmt.Appendf(nil, "GET /sse HTTP/1.1\r\nHost: %s\r\n\r\n", s.address)).Body) //nolint:bodyclose // The connection is closed instead.
		must(events.ReadString('\n'))
		c := s.connect()
		defer c.Close()
		(&answers{}).read(c, s.legacy(strings.TrimSpace(strings.TrimPrefix(must(events.ReadString('\n')), "data:")), legacyDownload))
		return nil
	})
}

// kept holds what the garbage collector must not close.
var kept []io.Closer

// hangingCollector takes connections, and never answers.
func hangingCollector(command *exec.Cmd) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	kept = append(kept, listener)
	command.Env = append(command.Env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listener.Addr().String())
}

func unreadLogs(command *exec.Cmd) {
	reader, writer, err := os.Pipe()
	check(err)
	kept = append(kept, reader, writer)
	command.Stdout, command.Stderr = writer, writer
}
