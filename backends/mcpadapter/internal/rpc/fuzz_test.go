package rpc

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

var seedMessages = []string{
	`{"jsonrpc":"2.0","id":1,"result":{"n":1234567890123456789,"s":"}\"{"}}`,
	`{"result":{"id":2,"a":[{"b":"\\"}]},"jsonrpc":"2.0","id":"7"}`,
	` [{"jsonrpc":"2.0","method":"ping","id":0}, {"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m","data":[1]}}] `,
	`{"jsonrpc":"2.0","id":1,"error":"only text"}`,
	`{"jsonrpc":"2.0","id":1,"result":null,"error":null}`,
	"\uFEFF" + `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"cut \ud83d"}}`,
	"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"\xff\"}",
	`{"jsonrpc":"2.0","id":1,"result":{"n":NaN}}`, `{"level":"info"}`, `[`, `[[]]`, `{"jsonrpc"`, ``,
}

// The standard library is the judge of what a message holds.
func FuzzParse(f *testing.F) {
	for _, seed := range seedMessages {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		messages, err := parse(bytes.Clone(data))
		for _, m := range messages {
			for _, value := range [][]byte{m.ID, m.Params, m.Result} {
				if value != nil && (!json.Valid(value) || !utf8.Valid(value)) {
					t.Fatalf("%q gave the value %q", data, value)
				}
			}
		}
		var members map[string]json.RawMessage
		if json.Unmarshal(data, &members) != nil || !utf8.Valid(data) || bytes.Contains(bytes.ToLower(data), []byte(`\ud`)) {
			return
		}
		if result := members["result"]; members["jsonrpc"] != nil && result != nil && string(result) != "null" {
			if err != nil || !bytes.Equal(messages[0].Result, result) {
				t.Fatalf("%q gave %+v and %v, want the result %s", data, messages, err, result)
			}
		}
	})
}

// Whatever is nested in an answer, its outline has the same id.
func FuzzOutline(f *testing.F) {
	for _, seed := range seedMessages {
		f.Add([]byte(seed), uint8(9))
	}
	f.Fuzz(func(t *testing.T, nested []byte, pieceSize uint8) {
		if !json.Valid(nested) {
			nested, _ = json.Marshal(string(nested))
		}
		var o outline
		for piece := range slices.Chunk([]byte(`{"result":[`+string(nested)+`],"jsonrpc":"2.0","id":42}`), 1+int(pieceSize)) {
			o.add(piece)
		}
		if want := `{"result":[],"jsonrpc":"2.0","id":42}`; string(o.text) != want {
			t.Fatalf("the outline around %s is %s", nested, o.text)
		}
	})
}

// plainEvents reads whole lines, as the HTML standard words it. It gives each event's name and data.
func plainEvents(stream string) (events []string) {
	name, data := "", []string(nil)
	lines := regexp.MustCompile("\r\n|\r|\n").Split(stream, -1)
	for _, line := range lines[:len(lines)-1] {
		field, value, hasValue := strings.Cut(line, ":")
		field, value = strings.TrimPrefix(field, byteOrderMark), strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if joined := strings.Join(data, "\n"); joined != "" {
				events = append(events, name+"="+joined)
			}
			name, data = "", nil
		case field == "data" && hasValue:
			data = append(data, value)
		case field == "event" && hasValue:
			name = value[:min(len(value), maxField)]
		}
	}
	return events
}

func FuzzEvents(f *testing.F) {
	for _, seed := range []string{
		"event: endpoint\ndata: /message\n\n: comment\n\nid: 1\nretry: 500\ndata:\n\n",
		"\uFEFFdata:{\r\ndata:  }\r\n\r\ndata: a\r\rdata: b\n\r\n", "data\nevent\n\n", "a-field-with-a-long-name: x\ndata: y",
		"data: " + strings.Repeat("x", 5000) + "\n\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		stream += "\n\n\n"
		for _, body := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			var got []string
			frame := &frame{conn: newConn(Options{MaxMessageBytes: len(stream)})}
			err := readEvents(body, frame, &position{}, func(name string) { got = append(got, name+"="+string(frame.data)) })
			if want := plainEvents(stream); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q gave %q and %v, want %q", stream, got, err, want)
			}
		}
	})
}

func TestEventThatWasCutOffDoesNotMoveThePosition(t *testing.T) {
	for stream, want := range map[string]string{
		"id: 1\ndata: {}\n\nid: 2\ndata: {\"cut": "1",
		"id: 1\ndata: {}\n\nid: 2\ndata: {}":     "2",
	} {
		var at position
		err := readEvents(strings.NewReader(stream), &frame{conn: newConn(Options{MaxMessageBytes: 100})}, &at, func(string) {})
		if err != nil || at.lastID != want {
			t.Errorf("after %q the last id is %q, want %s (%v)", stream, at.lastID, want, err)
		}
	}
}
