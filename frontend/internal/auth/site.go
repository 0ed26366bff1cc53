package auth

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/mcpfront/mcpfront/internal/setting"
)

const (
	// metadataPath starts the paths of the protected resource metadata.
	metadataPath = "/.well-known/oauth-protected-resource"
	// MessageName ends the path to which HTTP+SSE clients post.
	MessageName = "message"
	// sseName ends the path at which they connect.
	sseName = "sse"
)

var pathPattern = regexp.MustCompile(`^(/[A-Za-z0-9._~-]+)*/?$`)

// Endpoint is one of the URLs at which a frontend serves MCP.
type Endpoint struct {
	// View is empty for the whole catalog.
	View string
	// SSE marks the HTTP+SSE transport.
	SSE bool
}

// Site knows the endpoints' paths, as this process and as clients see them.
type Site struct {
	local, public paths
	// publicOrigin and publicHost are empty without a public URL.
	publicOrigin, publicHost string
}

// paths have no final slash.
type paths struct{ mcp, sse string }

func newPaths(mcp string) paths {
	mcp = strings.TrimSuffix(mcp, "/")
	return paths{mcp, mcp[:max(strings.LastIndex(mcp, "/"), 0)] + "/" + sseName}
}

// NewSite checks the path and the public URL, which may be empty.
func NewSite(path, publicURL string) (*Site, error) {
	if !pathPattern.MatchString(path) || strings.HasSuffix(strings.TrimSuffix(path, "/"), "/"+sseName) {
		return nil, setting.Wrap("path", fmt.Errorf(`%q must look like "/mcp", and not end in "/sse"`, path))
	}
	site := &Site{local: newPaths(path), public: newPaths(path)}
	if publicURL == "" {
		return site, nil
	}
	u, err := url.Parse(publicURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" ||
		strings.Contains(u.Host, `"`) || !pathPattern.MatchString(u.Path) {
		return nil, setting.Errorf("public_url", `must look like "https://mcp.example.com%s"`, path)
	}
	site.public, site.publicOrigin, site.publicHost = newPaths(u.Path), canonicalOrigin(u), u.Hostname()
	return site, nil
}

// Path is the local path of the whole catalog, with no final slash.
func (s *Site) Path() string { return s.local.mcp }

// Locate returns the endpoint at a request's path.
func (s *Site) Locate(path string) (Endpoint, bool) { return s.local.locate(path) }

// LocateMetadata returns the endpoint that the metadata at a path describes.
func (s *Site) LocateMetadata(path string) (Endpoint, bool) {
	rest, ok := strings.CutPrefix(path, metadataPath)
	if !ok || rest == "" || rest == "/" {
		return Endpoint{}, ok
	}
	if at, ok := s.public.locate(rest); ok {
		return at, true
	}
	return s.local.locate(rest)
}

// MessagePath is where an HTTP+SSE client posts, as the client sees it.
func (s *Site) MessagePath() string { return s.public.mcp + "/" + MessageName }

// covers reports whether a token for the audience is good at the endpoint. One
// that names a view is good for that view alone.
func (s *Site) covers(audience string, at Endpoint) bool {
	path, ours := strings.CutPrefix(audience, s.publicOrigin)
	if !ours || strings.HasPrefix(path, ":") {
		// It may be another spelling of the origin.
		u, err := url.Parse(audience)
		if err != nil || u.User != nil || strings.ContainsAny(audience, "?#") {
			return false
		}
		path, ours = u.EscapedPath(), canonicalOrigin(u) == s.publicOrigin
	}
	named, found := s.public.locate(path)
	return ours && found && (named.View == "" || named.View == at.View)
}

// Authority is the server as a request names it.
type Authority struct {
	host    string
	overTLS bool
}

// AuthorityOf returns that of a request.
func AuthorityOf(r *http.Request) Authority { return Authority{r.Host, r.TLS != nil} }

func (s *Site) origin(named Authority) string {
	switch {
	case s.publicOrigin != "":
		return s.publicOrigin
	case named.overTLS:
		return "https://" + named.host
	default:
		return "http://" + named.host
	}
}

func (p paths) locate(path string) (Endpoint, bool) {
	path = strings.TrimSuffix(path, "/")
	if view, ok := below(p.sse, path); ok {
		return Endpoint{View: view, SSE: true}, true
	}
	view, ok := below(p.mcp, path)
	return Endpoint{View: view}, ok
}

// below reports whether path is base, or base and one more segment.
func below(base, path string) (segment string, ok bool) {
	rest, ok := strings.CutPrefix(path, base)
	if !ok || rest == "" {
		return "", ok
	}
	return rest[1:], len(rest) > 1 && strings.LastIndex(rest, "/") == 0
}

func (p paths) path(at Endpoint) string {
	path := p.mcp
	if at.SSE {
		path = p.sse
	}
	if at.View != "" {
		path += "/" + url.PathEscape(at.View)
	}
	return path
}
