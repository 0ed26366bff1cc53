package httptool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/jsonfix"
	"github.com/mcpfront/mcpfront/internal/schema"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// envelope is the room that a message needs around a body.
	envelope = 1 << 10
	// maxLogged is how much of a 5xx body goes to the log.
	maxLogged = 4 << 10
)

// Reader turns the responses of one operation into results.
type Reader struct {
	// MaxMessageBytes bounds a result.
	MaxMessageBytes int
	// Log gets the body of a 5xx, and LogName is what a result calls it, such as "the service's log".
	Log     *slog.Logger
	LogName string
	// Declared names the headers to show, besides those that are useful with any API.
	Declared []string
	// SecretHeaders, in canonical form, and SecretParams name what the request has in its
	// headers and its query that a model must not see. Headers such as Authorization need no mention.
	SecretHeaders, SecretParams []string
}

// Result reads a response to its end. The body takes its room in hold. An error is
// [budget.ErrNoRoom], or one of reading the body.
func (r Reader) Result(ctx context.Context, response *http.Response, hold *budget.Hold) (result *mcpfrontv1.ToolResult, err error) {
	note := r.note(response)
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		result = r.hide(ctx, response)
	case response.StatusCode/100 == 3:
		result = r.redirected(response)
	default:
		if result, err = r.read(ctx, response, hold, len(note)); err != nil {
			return nil, err
		}
	}
	// The text of a 4xx is its body alone, so the note has its status.
	if status := statusLine(response); note == "" && result.GetIsError() && !strings.HasPrefix(result.GetContent()[0].GetText(), status) {
		note = status
	}
	result.Note = note
	return result, nil
}

// read makes a result of the body, and leaves room for a note of noteBytes.
func (r Reader) read(ctx context.Context, response *http.Response, hold *budget.Hold, noteBytes int) (*mcpfrontv1.ToolResult, error) {
	status := statusLine(response)
	limit := max(r.MaxMessageBytes-envelope-noteBytes, r.MaxMessageBytes/2)
	length := response.ContentLength
	if response.Request.Method == http.MethodHead {
		length = 0
	}
	body, err := hold.Read(ctx, budget.Adapted, response.Body, length, limit)
	if err != nil {
		return nil, fmt.Errorf("read the body of %s: %w", status, err)
	}
	if coding := compression(response.Header); coding != "" && len(body) > 0 {
		return failed("%s, but the body is compressed (%q) and cannot be read.", status, coding), nil
	}
	mediaType := cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(body))
	if body = toUTF8(body, mediaType); len(body) > limit {
		return failed("%s, but the body does not fit the limit of %d bytes (max_message_bytes). Ask for less.", status, r.MaxMessageBytes), nil
	}
	if response.StatusCode/100 == 2 && len(body) > 0 {
		return success(body, mediaType, response.Request.URL), nil
	}
	if len(body) == 0 {
		body = []byte(status)
	}
	return &mcpfrontv1.ToolResult{Content: Text(string(body)), IsError: response.StatusCode/100 != 2}, nil
}

// failed returns a result that tells a model what went wrong.
func failed(format string, args ...any) *mcpfrontv1.ToolResult {
	return &mcpfrontv1.ToolResult{Content: Text(fmt.Sprintf(format, args...)), IsError: true}
}

// Text returns content of one text block.
func Text(text string) []*mcpfrontv1.Content {
	return []*mcpfrontv1.Content{{Kind: &mcpfrontv1.Content_Text{Text: strings.ToValidUTF8(text, "\uFFFD")}}}
}

func statusLine(response *http.Response) string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode))
}

// hide sends a server's failure to the log, since its body may hold a stack or a query.
func (r Reader) hide(ctx context.Context, response *http.Response) *mcpfrontv1.ToolResult {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxLogged))
	reference := contract.NewReference()
	r.Log.ErrorContext(ctx, "the API failed", "reference", reference, "method", response.Request.Method,
		"path", response.Request.URL.EscapedPath(), "status", response.StatusCode, "body", string(body))
	return failed("%s. The details are in %s, under reference %s.", statusLine(response), r.LogName, reference)
}

func (r Reader) redirected(response *http.Response) *mcpfrontv1.ToolResult {
	location := response.Header.Get("Location")
	if location == "" {
		return failed("%s", statusLine(response))
	}
	// A redirect often repeats the query, and a fixed query may hold a key.
	location, _, _ = strings.Cut(location, "?")
	return failed("%s: the redirect to %s was not followed.", statusLine(response), r.redact(location, response.Request))
}

func compression(header http.Header) string {
	for _, coding := range header.Values("Content-Encoding") {
		if coding != "" && !strings.EqualFold(coding, "identity") {
			return coding
		}
	}
	return ""
}

// toUTF8 converts text from its declared charset. Valid UTF-8 stays as it is,
// since servers often declare a charset that they do not use.
func toUTF8(body []byte, mediaType string) []byte {
	_, params, _ := mime.ParseMediaType(mediaType)
	charset, err := htmlindex.Get(params["charset"])
	if err != nil || FormatOf(mediaType) == BinaryBody || isText(body) {
		return body
	}
	converted, err := charset.NewDecoder().Bytes(body)
	if err != nil {
		return body
	}
	return converted
}

func isText(body []byte) bool { return utf8.Valid(body) && bytes.IndexByte(body, 0) < 0 }

// MendJSON reports whether body is JSON that a result can hold. In JSON, and in
// nothing else, it replaces lone surrogates in place.
func MendJSON(body jsontext.Value) bool {
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return schema.IsJSON(body) || body.IsValid(lenient) && schema.IsJSON(jsonfix.Surrogates(body))
}

func success(body []byte, mediaType string, source *url.URL) *mcpfrontv1.ToolResult {
	// The frontend adds structured content as text, so a large body travels once.
	if object := jsontext.Value(bytes.TrimPrefix(body, []byte("\uFEFF"))); object.Kind() == '{' && MendJSON(object) {
		return &mcpfrontv1.ToolResult{StructuredContent: bytes.TrimSpace(object)}
	}
	name := Essence(mediaType)
	if name == "" || name == "application/octet-stream" {
		name = Essence(http.DetectContentType(body))
	}
	var block mcpfrontv1.Content
	switch media := (&mcpfrontv1.Media{Data: body, MimeType: name}); {
	// Model providers refuse SVG as an image, and a model can read it as text.
	case strings.HasPrefix(name, "image/") && name != "image/svg+xml":
		block.Kind = &mcpfrontv1.Content_Image{Image: media}
	case strings.HasPrefix(name, "audio/"):
		block.Kind = &mcpfrontv1.Content_Audio{Audio: media}
	case isText(body):
		block.Kind = &mcpfrontv1.Content_Text{Text: string(body)}
	default:
		// The URI leaves out the service's host, which is no business of the client's.
		block.Kind = &mcpfrontv1.Content_Embedded{Embedded: &mcpfrontv1.ResourceContents{
			Uri: "response://" + source.EscapedPath(), MimeType: name, Body: &mcpfrontv1.ResourceContents_Blob{Blob: body},
		}}
	}
	return &mcpfrontv1.ToolResult{Content: []*mcpfrontv1.Content{&block}}
}
