package httptool

import (
	"net/http"
	"strings"
)

// AcceptJSON is the Accept header of a request that prefers JSON.
const AcceptJSON = "application/json, */*;q=0.5"

// Inherited returns those of a caller's headers that can go on another request:
// not the ones that describe the caller's own body, or the answer that it wants.
func Inherited(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		if name = http.CanonicalHeaderKey(name); !describesMessage(name) {
			kept[name] = append(kept[name], values...)
		}
	}
	return kept
}

func describesMessage(name string) bool {
	switch name {
	case "Accept", "Accept-Encoding", "Expect", "Range", "Digest", "Repr-Digest":
		return true
	}
	return strings.HasPrefix(name, "Content-") || strings.HasPrefix(name, "If-") || ofConnection(name)
}

func ofConnection(name string) bool {
	switch name {
	case "Host", "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Proxy-Authorization", "Proxy-Connection":
		return true
	}
	return false
}

// Reserved reports whether no argument may set a header, because it frames the
// request, holds credentials, or can send the request somewhere else.
func Reserved(name string) bool {
	switch name = http.CanonicalHeaderKey(name); name {
	case "Accept", "Accept-Encoding", "Content-Type", "Content-Length", "Content-Encoding", "Expect",
		"Authorization", "Cookie", "Forwarded", "X-Real-Ip", "X-Original-Url", "X-Rewrite-Url", "X-Http-Method-Override":
		return true
	}
	return strings.HasPrefix(name, "X-Forwarded-") || ofConnection(name)
}
