package wire

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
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

// Decode reads one message from trimmed data, and keeps no reference to data. It
// may rewrite data. With an error, the message holds the id if that could be read.
func Decode(data []byte, maxDepth int) (*Message, *Error) {
	if TooDeep(data, maxDepth) {
		return unreadable(data), InvalidRequest(http.StatusBadRequest, "too_deep", "the JSON is nested over the limit of %d levels (max_json_depth)", maxDepth)
	}
	message := &Message{}
	if IsBatch(data) && jsontext.Value(data).IsValid() {
		return message, invalid("a batch is accepted only in revision 2025-03-26; send each message by itself")
	}
	head := envelope[*Params]{Params: &message.Params}
	err := json.Unmarshal(jsonfix.Surrogates(data), &head)
	if err != nil {
		head, err = decodeLeniently(data, message)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return unreadable(data), badRequest(CodeParse, "malformed", fmt.Sprintf("the message is not valid JSON: %.400s", strings.TrimPrefix(syntax.Error(), "jsontext: ")))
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

// unreadable stands for a message that is refused without being decoded. It has the
// id, if that can be found: on stdio a client would wait for ever for an answer without one.
func unreadable(data []byte) *Message {
	for name, value := range members(data) {
		if string(name) == `"id"` && IsID(value) && value.IsValid() {
			return &Message{ID: value.Clone()}
		}
	}
	return &Message{}
}

// lastID matches an id that ends a message, or that only members with plain text follow.
var lastID = regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")(?:\s*,\s*"\w+"\s*:\s*"[^"\\]*")*\s*}\s*$`)

// Cut is [unreadable] for a message of which only the start and the end were
// kept. The TypeScript SDKs write the id after the params.
func Cut(start, end []byte) *Message {
	message := unreadable(start)
	if match := lastID.FindSubmatch(end); message.ID == nil && match != nil && jsontext.Value(match[1]).IsValid() {
		message.ID = match[1]
	}
	return message
}

// SplitBatch returns the messages of a batch, which may hold 1 to limit of them.
func SplitBatch(data []byte, limit, maxDepth int) (items []jsontext.Value, refusal *Error) {
	tooMany := HasMore(data, limit)
	if !tooMany && json.Unmarshal(jsonfix.Surrogates(data), &items) != nil {
		// Decode says where the JSON is broken.
		_, refusal = Decode(data, maxDepth)
	} else if len(items) == 0 {
		refusal = invalid(fmt.Sprintf("a batch holds 1 to %d messages", limit))
	}
	return items, refusal
}

// ParseFilter reads what a listener asks for, which may name up to maxURIs resources.
func ParseFilter(notifications jsontext.Value, maxURIs int) (filter Filter, refusal *Error) {
	if IsAbsent(notifications) {
		return filter, Malformed(`params needs the object "notifications"`)
	}
	for name, value := range members(notifications) {
		if isName(name, "resourceSubscriptions") && HasMore(value, maxURIs) {
			return filter, TooManyURIs(maxURIs)
		} else if isName(name, "taskIds") && HasMore(value, maxURIs) {
			return filter, InvalidParams("a listener may name at most %d tasks (max_listener_uris)", maxURIs)
		}
	}
	if err := json.Unmarshal(notifications, &filter, jsontext.AllowDuplicateNames(true)); err != nil {
		return filter, Malformed("%s", mistyped(err, "params.notifications"))
	}
	return filter, nil
}

// isName reports whether a quoted name, which may have escapes, is one of names.
func isName(quoted []byte, names ...string) bool {
	plain, _ := jsontext.AppendUnquote(make([]byte, 0, 32), quoted) // What cannot be read is no such name.
	return slices.Contains(names, string(plain))
}

func invalid(message string) *Error { return badRequest(CodeInvalidRequest, "malformed", message) }

// IsID reports whether value can be a request's id or a progress token.
func IsID(value jsontext.Value) bool { return value.Kind() == '"' || value.Kind() == '0' }

// decodeLeniently is the way for a message that does not fit [Params]. A member
// that its method does not read may have any type.
func decodeLeniently(data []byte, message *Message) (envelope[*Params], error) {
	message.Params = Params{}
	if err := json.Unmarshal(data, new(ignored)); err != nil {
		return envelope[*Params]{}, err
	}
	var raw envelope[jsontext.Value]
	err := json.Unmarshal(data, &raw, jsontext.AllowDuplicateNames(true))
	head := envelope[*Params]{JSONRPC: raw.JSONRPC, ID: raw.ID, Method: raw.Method, Result: raw.Result, Error: raw.Error}
	if err != nil || IsAbsent(raw.Params) {
		return head, err
	}
	if raw.Params.Kind() != '{' {
		message.BadParams = Malformed("params must be an object")
		return head, nil
	}
	read := slices.Concat([]string{"_meta"}, paramsOf[raw.Method])
	for name, value := range members(raw.Params) {
		if !isName(name, read...) {
			continue
		}
		member := slices.Concat([]byte("{"), name, []byte(":"), value, []byte("}"))
		if err := json.Unmarshal(member, &message.Params, jsontext.AllowDuplicateNames(true)); err != nil && message.BadParams == nil {
			message.BadParams = Malformed("%s", mistyped(err, "params"))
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
	if errors.Is(err, errNotStrings) {
		want = errNotStrings.Error()
	}
	if semantic.JSONPointer == "" {
		return root + " must be " + want
	}
	return "in " + root + ", " + Quote(strings.Join(slices.Collect(semantic.JSONPointer.Tokens()), ".")) + " must be " + want
}
