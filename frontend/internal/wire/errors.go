package wire

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/contract"
)

// The error codes of JSON-RPC and MCP. A refusal that neither defines, such as
// a rate limit, has its HTTP status as its code.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

const (
	// ReasonNotFound is the reason for an unknown tool, prompt or resource.
	ReasonNotFound = "not_found"
	// ReasonNoRoom is the reason for a message that max_bytes_in_flight has no room for.
	ReasonNoRoom = "bytes_in_flight"
	// ProblemArguments is the problem of arguments that do not fit their tool.
	ProblemArguments = "invalid_arguments"
)

// Error is a JSON-RPC error, with what HTTP and the operator need to know of it.
type Error struct {
	Code    int
	Message string
	Data    jsontext.Value
	// Status is the HTTP status. Zero is 200.
	Status int
	// Reason is a fixed word for why the frontend refused the request. It is
	// empty for a request that was taken on and then failed.
	Reason string
	// Problem is a fixed word for a failure that a model can act on. A tool call gets it as a tool error.
	Problem string
	// Detail is for the audit log alone.
	Detail string
	// Challenge is the WWW-Authenticate header.
	Challenge string
	// RetryAfter is the Retry-After header.
	RetryAfter time.Duration
}

// ErrCancelled stands for the answer to a request that its client gave up, which is never sent.
var ErrCancelled = &Error{Code: CodeInternal, Message: "the request was cancelled"}

// Refuse is a refusal that neither JSON-RPC nor MCP has a code for.
func Refuse(status int, reason, format string, args ...any) *Error {
	return &Error{Code: status, Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Unavailable asks the client to try again, perhaps on another replica.
func Unavailable(reason, format string, args ...any) *Error {
	err := Refuse(http.StatusServiceUnavailable, reason, format, args...)
	err.RetryAfter = time.Second
	return err
}

// NoRoom refuses a request that came, or whose answer came, while the replica held too much.
func NoRoom() *Error {
	return Unavailable(ReasonNoRoom, "this replica holds too many bytes of requests and results just now (max_bytes_in_flight); try again")
}

// TooManyURIs refuses a listener over the limit.
func TooManyURIs(limit int) *Error {
	return InvalidParams("a listener may name at most %d resources (max_listener_uris)", limit)
}

// InvalidRequest refuses what is not a usable JSON-RPC message.
func InvalidRequest(status int, reason, format string, args ...any) *Error {
	err := Refuse(status, reason, format, args...)
	err.Code = CodeInvalidRequest
	return err
}

// TooLarge refuses a message over the limit.
func TooLarge(limit int) *Error {
	return InvalidRequest(http.StatusRequestEntityTooLarge, "too_large", "the message is over the limit of %d bytes (max_message_bytes)", limit)
}

func badRequest(code int, reason, message string) *Error {
	return &Error{Code: code, Status: http.StatusBadRequest, Reason: reason, Message: message}
}

// Malformed refuses params that do not have the shape that the method defines.
func Malformed(format string, args ...any) *Error {
	return badRequest(CodeInvalidParams, "invalid_params", fmt.Sprintf(format, args...))
}

// InvalidParams refuses well-formed params that cannot be used.
func InvalidParams(format string, args ...any) *Error {
	return &Error{Code: CodeInvalidParams, Reason: "invalid_params", Message: fmt.Sprintf(format, args...)}
}

// NotFound refuses a request for a tool, prompt or resource that is not there.
func NotFound(kind, name string) *Error {
	err := &Error{Code: CodeInvalidParams, Reason: ReasonNotFound, Message: "unknown " + kind + " " + Quote(name)}
	if kind == "resource" {
		err.Data = Marshal(struct {
			URI string `json:"uri"`
		}{name})
	}
	return err
}

// MethodNotFound refuses an unknown method.
func MethodNotFound(method string) *Error {
	return &Error{Code: CodeMethodNotFound, Status: http.StatusNotFound, Reason: "unknown_method", Message: "unknown method " + Quote(method)}
}

// HeaderMismatch refuses a request whose headers do not repeat its body.
func HeaderMismatch(format string, args ...any) *Error {
	return badRequest(CodeHeaderMismatch, "header_mismatch", fmt.Sprintf(format, args...))
}

// MissingCapability refuses a call that needs the given ClientCapabilities.
func MissingCapability(required jsontext.Value) *Error {
	err := badRequest(CodeMissingCapability, "missing_capability", "this request needs client capabilities that were not declared: "+string(required))
	err.Data = Marshal(struct {
		Required jsontext.Value `json:"requiredCapabilities"`
	}{required})
	return err
}

// UnsupportedVersion refuses a revision, and names the ones that are spoken.
func UnsupportedVersion(requested string, supported []string) *Error {
	message := fmt.Sprintf("unsupported protocol version %s; this server speaks %s", Quote(requested), Version)
	if len(supported) > 1 {
		message += fmt.Sprintf(", and %v after initialize", supported[1:])
	}
	err := badRequest(CodeUnsupportedVersion, "unsupported_version", message)
	err.Data = Marshal(struct {
		Supported []string `json:"supported"`
		Requested string   `json:"requested"`
	}{supported, requested})
	return err
}

// Internal reports a failure on the server's side.
func Internal(format string, args ...any) *Error {
	return &Error{Code: CodeInternal, Message: fmt.Sprintf(format, args...)}
}

// Problem reports a failure that a model can act on, under a fixed word.
func Problem(word, format string, args ...any) *Error {
	err := Internal(format, args...)
	err.Problem = word
	return err
}

// InvalidArguments tells a model what is wrong with a tool's arguments.
func InvalidArguments(err error) *Error {
	return Problem(ProblemArguments, contract.InvalidArguments+"%v", err)
}

// Quote makes a client's text fit for a message: quoted, and cut short.
func Quote(text string) string { return fmt.Sprintf("%.200q", text) }

// Marshal encodes one of the frontend's own values, which cannot fail.
func Marshal(value any) jsontext.Value {
	// A client's JSON inside value has been checked for repeated names, which takes much memory.
	encoded, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return encoded
}
