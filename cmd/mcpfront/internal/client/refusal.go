package client

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxRefusalBytes and refusalTimeout bound the reading of the body of an HTTP error.
	maxRefusalBytes = 64 << 10
	refusalTimeout  = 2 * time.Second
	// maxMessageRunes bounds what is shown of a server's message.
	maxMessageRunes = 500
)

// httpError is an answer with a status of 400 or more.
type httpError struct {
	status int
	text   string
}

func (e *httpError) Error() string { return e.text }

// refusal describes an HTTP error with the server's message, and with what the user can do.
func (t *transport) refusal(response *http.Response) error {
	var details []string
	message := messageOf(response.Header.Get("Content-Type"), peekBody(response))
	// A message such as "Forbidden" says no more than the status does.
	if message = t.quote(message); !strings.Contains(strings.ToLower(response.Status), strings.ToLower(message)) {
		details = append(details, message)
	}
	switch wait := response.Header.Get("Retry-After"); {
	case response.StatusCode == http.StatusUnauthorized && t.token == "":
		details = append(details, "it needs --token or MCPFRONT_TOKEN")
	case response.StatusCode == http.StatusUnauthorized:
		details = append(details, "it did not accept the token")
	case response.StatusCode == http.StatusNotFound:
		details = append(details, "is that the MCP endpoint's path?")
	case wait != "":
		details = append(details, "try again after "+t.quote(wait)+" s")
	}
	text := fmt.Sprintf("%s%s answered %s", t.endpoint.Host, t.endpoint.Path, t.quote(response.Status))
	if len(details) > 0 {
		text += ": " + strings.Join(details, "; ")
	}
	return &httpError{response.StatusCode, text}
}

// quote makes a server's text one short printable line. It hides the token, which some servers repeat when they refuse it.
func (t *transport) quote(text string) string {
	// A stand-in such as "x" is no secret, and hiding it would garble the text.
	const shortestSecret = 8
	if len(t.token) >= shortestSecret {
		text = strings.ReplaceAll(text, t.token, "[the token]")
	}
	return shorten(OneLine(text), maxMessageRunes)
}

// peekBody returns the start of a response's body, and leaves the same bytes for the SDK to read.
func peekBody(response *http.Response) []byte {
	body := response.Body
	defer body.Close()
	defer time.AfterFunc(refusalTimeout, func() { _ = body.Close() }).Stop()
	start, _ := io.ReadAll(io.LimitReader(body, maxRefusalBytes)) // What came before a failure is still worth showing.
	response.Body = io.NopCloser(bytes.NewReader(start))
	return start
}

// messageOf finds the message in plain text, or in the JSON of JSON-RPC, OAuth, RFC 9457 or a gateway.
// It returns nothing for any other body, such as a proxy's page of HTML.
func messageOf(contentType string, body []byte) string {
	var object struct {
		Error       jsontext.Value `json:"error"`
		Description string         `json:"error_description"`
		Message     string         `json:"message"`
		Detail      string         `json:"detail"`
		Title       string         `json:"title"`
	}
	if json.Unmarshal(body, &object, lenient) == nil {
		// "error" is an object with a message in JSON-RPC, and a string in OAuth, so at most one of these succeeds.
		var rpc struct {
			Message string `json:"message"`
		}
		var code string
		_ = json.Unmarshal(object.Error, &rpc, lenient)
		_ = json.Unmarshal(object.Error, &code, lenient)
		return cmp.Or(rpc.Message, object.Description, object.Message, object.Detail, object.Title, code)
	}
	if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType == "text/plain" || contentType == "" {
		return string(body)
	}
	return ""
}
