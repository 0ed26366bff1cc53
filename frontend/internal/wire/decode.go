package wire

import (
	"bytes"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type envelope[P any] struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  P              `json:"params"`
	Result  jsontext.Value `json:"result"`
	Error   jsontext.Value `json:"error"`
}

// Trim removes a byte order mark and surrounding white space.
func Trim(data []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(data, []byte("\ufeff")), " \t\r\n")
}

// IsBatch reports whether trimmed data starts like a JSON array.
func IsBatch(data []byte) bool { return len(data) > 0 && data[0] == '[' }

// Decode reads one message from trimmed data, and keeps no reference to data.
// With an error, the message holds the id if that could be read.
func Decode(data []byte, maxDepth int) (*Message, *Error) {
	message := &Message{}
	if tooDeep(data, maxDepth) {
		return message, InvalidRequest(http.StatusBadRequest, "too_deep", "the JSON is nested over the limit of %d levels (max_json_depth)", maxDepth)
	}
	if IsBatch(data) && jsontext.Value(data).IsValid() {
		return message, invalid("a batch is accepted only in revision 2025-03-26; send each message by itself")
	}
	head := envelope[*Params]{Params: &message.Params}
	err := json.Unmarshal(data, &head)
	if err != nil {
		head, err = decodeLeniently(data, message)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return message, badRequest(CodeParse, "malformed", "the message is not valid JSON: "+strings.TrimPrefix(syntax.Error(), "jsontext: "))
	}
	if IsID(head.ID) {
		message.ID = head.ID
	}
	message.Method, message.Result, message.Error = head.Method, head.Result, head.Error
	switch {
	case err != nil:
		return message, invalid(mistyped(err, "the message"))
	case head.JSONRPC != "2.0":
		return message, invalid(`the message needs "jsonrpc": "2.0"`)
	case len(head.ID) != len(message.ID):
		return message, invalid("the id must be a string or a number")
	case head.Method == "" && (len(head.ID) == 0 || len(head.Result)+len(head.Error) == 0):
		return message, invalid("the message has no method")
	}
	return message, nil
}

func invalid(message string) *Error { return badRequest(CodeInvalidRequest, "malformed", message) }

// IsID reports whether value can be a request's id or a progress token.
func IsID(value jsontext.Value) bool { return value.Kind() == '"' || value.Kind() == '0' }

// decodeLeniently is the way for a message that does not fit [Params]. A member
// that its method does not read may have any type.
func decodeLeniently(data []byte, message *Message) (envelope[*Params], error) {
	message.Params = Params{}
	if _, err := jsontext.AppendFormat(nil, data); err != nil {
		return envelope[*Params]{}, err
	}
	var raw envelope[jsontext.Value]
	err := json.Unmarshal(data, &raw)
	head := envelope[*Params]{JSONRPC: raw.JSONRPC, ID: raw.ID, Method: raw.Method, Result: raw.Result, Error: raw.Error}
	if err != nil || IsAbsent(raw.Params) {
		return head, err
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(raw.Params, &members) != nil {
		message.BadParams = Malformed("params must be an object")
		return head, nil
	}
	for _, name := range slices.Concat([]string{"_meta"}, paramsOf[raw.Method]) {
		if value, sent := members[name]; sent && message.BadParams == nil {
			if err := json.Unmarshal(Marshal(map[string]jsontext.Value{name: value}), &message.Params); err != nil {
				message.BadParams = Malformed("%s", mistyped(err, "params"))
			}
		}
	}
	return head, nil
}

// mistyped words a decoding error without Go's names.
func mistyped(err error, root string) string {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.GoType == nil {
		return root + " cannot be read"
	}
	want := "an object"
	switch semantic.GoType.Kind() {
	case reflect.String:
		want = "a string"
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "an array"
	}
	if semantic.JSONPointer == "" {
		return root + " must be " + want
	}
	return "in " + root + ", " + Quote(strings.Join(slices.Collect(semantic.JSONPointer.Tokens()), ".")) + " must be " + want
}

func tooDeep(data []byte, limit int) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= limit {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= limit; i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > limit
}
