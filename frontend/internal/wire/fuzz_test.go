package wire_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

func FuzzDecodeAgreesWithTheStandardLibraryAndCanBeAnswered(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":9007199254740993},"_meta":{"progressToken":"p","x":[1]}}}`,
		`{"jsonrpc":"2.0","id":"\u2028","method":"tools/list","params":null}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","name":"b"}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","NAME":"b","uri":7}}`,
		`{"jsonrpc":"2.0","id":1e3,"method":"completion/complete","params":{"ref":[],"argument":{"name":1}}}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":[1]}`,
		`{"jsonrpc":"2.0","id":null,"method":"ping"}`, `{"jsonrpc":"2.0","id":1,"result":{}}`,
		"\ufeff{\"id\":\"\xff\"}\r\n", `[{}]`, `{"a":"[[[[[[[[[[[[\"["}`, strings.Repeat("[", 20), `null`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = wire.Trim(data)
		message, refusal := wire.Decode(data, 10)
		if refusal == nil {
			checkDecoded(t, data, message)
			refusal = message.BadParams
		} else if refusal.Status != http.StatusBadRequest {
			t.Errorf("the refusal is %+v", refusal)
		}
		var answer bytes.Buffer
		if err := wire.WriteLine(&answer, &wire.Response{ID: message.ID, Err: refusal}); err != nil {
			t.Fatal(err)
		}
		if line := strings.TrimSuffix(answer.String(), "\n"); !json.Valid(answer.Bytes()) || strings.ContainsAny(line, "\r\n\u0085\u2028\u2029") {
			t.Errorf("the answer is %q", line)
		}
	})
}

// checkDecoded matters because a proxy or a backend may read the same bytes with another parser.
func checkDecoded(t *testing.T, data []byte, message *wire.Message) {
	var members, params map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		t.Fatalf("it was taken, but %v", err)
	}
	var method, name string
	_, _ = json.Unmarshal(members["method"], &method), json.Unmarshal(members["params"], &params)
	_ = json.Unmarshal(params["name"], &name)
	if method != message.Method || !bytes.Equal(members["id"], message.ID) {
		t.Errorf("the method is %q and the id %s", message.Method, message.ID)
	}
	if method == wire.CallTool && message.BadParams == nil && (name != message.Params.Name || !bytes.Equal(params["arguments"], message.Params.Arguments)) {
		t.Errorf("the tool is %q, with %s", message.Params.Name, message.Params.Arguments)
	}
}

func FuzzHeaderMatchesOnlyTheNameThatItSpells(f *testing.F) {
	for _, seed := range [][2]string{
		{"a", "a"}, {" a\t", "a"}, {"A", "a"}, {"é", "é"}, {"=?base64?w6k=?=", "é"}, {"=?base64?w6k?=", "é"},
		{"=?base64?=", ""}, {"=?base64?YQ==?=", "=?base64?YQ==?="}, {"text/*;q=0, */*;q=x", "a\r\n"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, value, name string) {
		check := func(values ...string) *wire.Error {
			return wire.CheckMirrored(http.Header{wire.NameHeader: values}, wire.NameHeader, name)
		}
		encoded := "=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?="
		if refusal := check(encoded); refusal != nil || check(encoded, value) == nil {
			t.Errorf("the encoded name gave %+v, or was taken beside another", refusal)
		}
		refusal, trimmed := check(value), strings.Trim(value, " \t")
		if refusal == nil && trimmed != name && trimmed != encoded || refusal != nil && refusal.Code != wire.CodeHeaderMismatch {
			t.Errorf("the refusal is %+v", refusal)
		}

		header := http.Header{"Accept": {value}, "Content-Type": {value}}
		if accept := wire.ParseAccept(header); accept.SSE && value != "" && !strings.Contains(value, "*") && !strings.Contains(strings.ToLower(value), "event-stream") {
			t.Error("it is taken to accept a stream")
		}
		if wire.CheckContentType(header) == nil && !strings.Contains(strings.ToLower(value), "application/json") {
			t.Error("it is taken for JSON")
		}
	})
}

func FuzzTextArrivesWholeOnOneLine(f *testing.F) {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(append(everyByte, "plain words"[:b%11]...), byte(b))
	}
	f.Add(string(everyByte), uint16(0))
	for offset := range uint16(8) {
		f.Add("лиса\u0085«ещё»\u2028—\"日本語\"\u2029😀\nхвост", offset)
	}
	// The encoder takes 48 KiB at a time.
	f.Add("é\u0085\u2028\u2029😀\"\\\xf0\x9f", uint16(48<<10-12))
	f.Add("\u2029\x9f\x98\x80", uint16(48<<10-5))
	f.Fuzz(func(t *testing.T, text string, offset uint16) {
		text = strings.Repeat("x", int(offset)) + text
		var line bytes.Buffer
		err := wire.WriteLine(&line, wire.Call{Method: text})
		var got struct{ Method string }
		if err := cmp.Or(err, json.Unmarshal(line.Bytes(), &got)); err != nil || got.Method != string([]rune(text)) || !utf8.Valid(line.Bytes()) {
			t.Errorf("got %q, with the error %v", got.Method, err)
		}
		checkOneLine(t, line.String())

		// The same text, inside structured content that is also sent as text.
		quoted, _ := jsontext.AppendQuote(nil, text)
		structured := "{\r\n\t\"a\": " + string(quoted) + "}"
		encoded := wire.Result{Body: &wire.ToolOutput{Structured: []byte(structured)}}.JSON()
		var result struct{ Content []struct{ Text string } }
		if err := json.Unmarshal(encoded, &result); err != nil || result.Content[0].Text != structured {
			t.Errorf("got %q, with the error %v", encoded, err)
		}
		checkOneLine(t, string(encoded))
	})
}

func checkOneLine(t *testing.T, line string) {
	t.Helper()
	if strings.ContainsAny(strings.TrimSuffix(line, "\n"), "\r\n\u0085\u2028\u2029") {
		t.Error("the line is broken")
	}
}
