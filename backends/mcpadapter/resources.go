package mcpadapter

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/glob"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// maxParents bounds the resources above a changed one whose listeners are told too.
	maxParents = 32
	// linkWarningPause is the least time between two warnings of a link that cannot be read.
	linkWarningPause = 10 * time.Minute
)

// published returns the URIs of the listed resources.
func (s *server) published() (uris []string) {
	manifest, _ := s.backend.Manifest()
	for _, resource := range manifest.GetResources() {
		uris = append(uris, resource.GetUri())
	}
	return uris
}

// excludes reports whether exclude leaves a URI out, in any form in which the server may read it.
func (s *server) excludes(uri string) bool {
	if len(s.options.Exclude) == 0 {
		return false
	}
	forms := append(uritemplate.AsFile(uri), uri, uritemplate.Unescape(uri))
	return slices.ContainsFunc(forms, func(form string) bool { return glob.Any(s.options.Exclude, form) })
}

// prefixes claims the URIs that the operator says the server can read without listing them.
func (s *server) prefixes() (claims []source.Other) {
	for _, prefix := range s.options.URIPrefixes {
		claims = append(claims, source.Other{Name: prefix, Named: true, Offer: raw.Prefix{Declared: &pb.UriPrefix{Prefix: prefix}, Read: s.readResource}})
	}
	return claims
}

// updated tells the listeners of a resource that it has changed. A server may report a part
// of what was subscribed to, so those of file:///dir/ are told of a change to file:///dir/a.txt.
func (s *server) updated(uri string) {
	notify := func(uri string) {
		if s.backend.Reads(uri) && !s.excludes(uri) {
			s.backend.NotifyResource(context.Background(), uri)
		}
	}
	notify(uri)
	for end, parents := 0, 0; end < len(uri) && parents < maxParents; end++ {
		if !strings.ContainsRune("/?#", rune(uri[end])) {
			continue
		}
		parents++
		if notify(uri[:end]); uri[end] == '/' && end+1 < len(uri) {
			notify(uri[:end+1])
		}
	}
}

// checkLinks tells the operator when a result links to a resource that clients cannot read. They fetch one on the web themselves.
func (s *server) checkLinks(content []*pb.Content) {
	for _, block := range content {
		scheme, _, _ := strings.Cut(block.GetLink().GetUri(), ":")
		if scheme == "" || scheme == "http" || scheme == "https" || s.backend.Reads(block.GetLink().GetUri()) {
			continue
		}
		last, now := s.lastLinkWarning.Load(), time.Now()
		if now.Sub(time.Unix(last, 0)) > linkWarningPause && s.lastLinkWarning.CompareAndSwap(last, now.Unix()) {
			// The rest of the URI may be a caller's data.
			s.logger.Warn("a result links to a resource that the server does not list; to let clients read it, set uri_prefixes",
				"scheme", scheme[:min(len(scheme), 64)])
		}
		return
	}
}
