package wire

import (
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
)

// MCP's headers, in the form that keys an [http.Header].
const (
	VersionHeader = "Mcp-Protocol-Version"
	MethodHeader  = "Mcp-Method"
	NameHeader    = "Mcp-Name"
	SessionHeader = "Mcp-Session-Id"
)

const (
	jsonType = "application/json"
	sseType  = "text/event-stream"
)

// First returns a header's first value. name must be in canonical form.
func First(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// Mirrored returns the decoded value of a header that repeats part of the body.
func Mirrored(header http.Header, name string) (value string, sent bool, err error) {
	values := header[name]
	if len(values) == 0 {
		return "", false, nil
	}
	if len(values) > 1 {
		return "", true, fmt.Errorf("the %s header was sent more than once", name)
	}
	value = strings.Trim(values[0], " \t")
	if strings.ContainsFunc(value, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' }) {
		return "", true, fmt.Errorf("the %s header holds more than visible ASCII; send it as =?base64?...?=", name)
	}
	inner, opens := strings.CutPrefix(value, "=?base64?")
	inner, closes := strings.CutSuffix(inner, "?=")
	if !opens || !closes {
		return value, true, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	if err != nil {
		return "", true, fmt.Errorf("the %s header holds invalid base64", name)
	}
	return string(decoded), true, nil
}

// CheckMirrored refuses a request whose header does not repeat want.
func CheckMirrored(header http.Header, name, want string) *Error {
	if values := header[name]; len(values) == 1 && values[0] == want && isPlain(want) {
		return nil
	}
	value, sent, err := Mirrored(header, name)
	if sent && name != NameHeader {
		// Only a name may be encoded.
		value = strings.Trim(First(header, name), " \t")
	}
	switch {
	case err != nil:
		return HeaderMismatch("%v", err)
	case !sent:
		return HeaderMismatch("the %s header is missing; it must be %s, as in the body", name, Quote(want))
	case value != want:
		return HeaderMismatch("the %s header is %s, but the body has %s", name, Quote(value), Quote(want))
	}
	return nil
}

// isPlain reports whether a header can hold text as it is: visible ASCII that does not look encoded.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c > '~' || c == '=' {
			return false
		}
	}
	return true
}

// CheckContentType refuses a body that is not plain JSON.
func CheckContentType(header http.Header) *Error {
	if encoding := First(header, "Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return InvalidRequest(http.StatusUnsupportedMediaType, "media_type", "Content-Encoding %s is not supported; send the body uncompressed", Quote(encoding))
	}
	value := First(header, "Content-Type")
	if value == jsonType {
		return nil
	}
	if mediaType, _, _ := mime.ParseMediaType(value); mediaType != jsonType {
		return InvalidRequest(http.StatusUnsupportedMediaType, "media_type", "Content-Type is %s and must be application/json", Quote(value))
	}
	return nil
}

// Accept is the forms of response that a client takes.
type Accept struct{ JSON, SSE bool }

// ParseAccept reads the Accept header.
func ParseAccept(header http.Header) Accept {
	value := strings.Join(header["Accept"], ",")
	if value == "" || value == jsonType+", "+sseType {
		return Accept{JSON: true, SSE: true}
	}
	ranges := goautoneg.ParseAccept(strings.ToLower(value))
	return Accept{JSON: accepts(ranges, "application", "json"), SSE: accepts(ranges, "text", "event-stream")}
}

// accepts lets the most specific range decide.
func accepts(ranges []goautoneg.Accept, kind, subtype string) bool {
	for _, want := range [][2]string{{kind, subtype}, {kind, "*"}, {"*", "*"}} {
		for _, r := range ranges {
			if r.Type == want[0] && r.SubType == want[1] {
				return r.Q > 0
			}
		}
	}
	return false
}

// Check refuses a client that takes no usable form.
func (a Accept) Check(needsStream bool) *Error {
	switch {
	case a.SSE, a.JSON && !needsStream:
		return nil
	case needsStream:
		return InvalidRequest(http.StatusNotAcceptable, "media_type", "this request is answered with a stream, so Accept must allow text/event-stream")
	default:
		return InvalidRequest(http.StatusNotAcceptable, "media_type", "Accept must allow application/json or text/event-stream")
	}
}
