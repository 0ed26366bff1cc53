package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
)

// The error codes of JSON-RPC.
const (
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternalError  = -32603
)

const byteOrderMark = "\uFEFF"

// Verbatim are the options with which JSON passes through as it was written. Checking
// for duplicate names would hold a set of all the names in a large object.
var Verbatim = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

var errNoMessage = errors.New("it is not a JSON-RPC message")

// Message is a request, notification or response of the server. Its values share the bytes that were read.
type Message struct {
	ID             jsontext.Value
	Method         string
	Params, Result jsontext.Value
	Error          *Error
}

// Error is the error of a response.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

// outgoing is a message to the server. Its params may be of any type that has a JSON form.
type outgoing struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  any            `json:"params,omitzero"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   *Error         `json:"error,omitzero"`
}

// encode returns the message on one line.
func (o outgoing) encode() ([]byte, error) {
	o.Version = "2.0"
	return json.Marshal(o, Verbatim)
}

// parse reads one message, or a batch of them. It may change data, to mend text that is not Unicode.
func parse(data []byte) ([]Message, error) {
	if data = jsonfix.Surrogates(bytes.TrimPrefix(data, []byte(byteOrderMark))); !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), Verbatim)
	if decoder.PeekKind() != '[' {
		message, err := parseMessage(decoder, data)
		if err != nil {
			return nil, err
		}
		return []Message{message}, nil
	}
	var messages []Message
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		var message Message
		if message, err = parseMessage(decoder, data); err == nil {
			messages = append(messages, message)
		}
	}
	if err != nil {
		return nil, err
	}
	return messages, nil
}

// parseMessage reads the next message of data, from a decoder of data.
func parseMessage(decoder *jsontext.Decoder, data []byte) (m Message, err error) {
	if start, err := decoder.ReadToken(); err != nil || start.Kind() != '{' {
		return m, errNoMessage
	}
	versioned := false
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return m, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return m, err
		}
		// The decoder's own slice is valid only until its next read.
		end := int(decoder.InputOffset())
		m.set(name, data[end-len(value):end:end])
		versioned = versioned || name == "jsonrpc"
	}
	// A server may print JSON that is only a line of its log.
	if _, err = decoder.ReadToken(); err == nil && (!versioned || m.Method == "" && m.Result == nil && m.Error == nil) {
		err = errNoMessage
	}
	return m, err
}

func (m *Message) set(name string, value jsontext.Value) {
	switch isNull := value.Kind() == 'n'; {
	case name == "result" && isNull:
		m.Result = jsontext.Value("{}")
	case name == "result":
		m.Result = value
	case isNull:
	case name == "id":
		m.ID = value.Clone() // An id may be kept for longer than its message.
	case name == "method":
		_ = json.Unmarshal(value, &m.Method) // Without a method it is no request.
	case name == "params":
		m.Params = value
	case name == "error":
		if m.Error = new(Error); json.Unmarshal(value, m.Error, Verbatim) != nil {
			*m.Error = Error{Code: CodeInternalError, Message: string(value)}
		}
	}
}
