package openapiadapter

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/document"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

const maxDocumentBytes = 128 << 20

// loader reads the document, from specURL or else from specFile.
type loader struct {
	specFile string
	specURL  *url.URL
	// base is nil if the document's servers count.
	base *url.URL
	// ownHost says that only the paths of those servers count, and that the API is where the document is.
	ownHost bool
	refresh time.Duration
	client  *client
	// probed is the server of the document's first operation that has one.
	probed *url.URL
}

// digests holds those of the document, under "", and of the files that it refers to.
type digests map[string][sha256.Size]byte

// watch publishes the document, and then each change of it. Mapping a large one takes seconds.
func (l *loader) watch(ctx context.Context, publish func(source.Offer)) error {
	l.ownHost = hosting.From(ctx).Tenancy.OwnHost
	var known digests
	var changed bool
	load := func(ctx context.Context) (offer source.Offer, err error) {
		data, err := l.read(ctx)
		if changed = err == nil && !l.unchanged(data, known); changed {
			known = digests{"": sha256.Sum256(data)}
			offer, err = l.load(data, known)
		}
		if err != nil {
			return offer, fmt.Errorf("%s: %w", l, err)
		}
		return offer, nil
	}
	return source.Follow(ctx, l.refresh, load, func(offer source.Offer) {
		if changed {
			publish(offer)
		}
	}, func(waiting context.Context) error {
		// The document may be a file, or be served from elsewhere, and then says nothing of the API's health.
		l.client.probe(ctx, l.probed)
		<-waiting.Done()
		return nil
	})
}

// String names the document.
func (l *loader) String() string {
	if l.specURL != nil {
		return public(l.specURL)
	}
	return l.specFile
}

func (l *loader) unchanged(data []byte, known digests) bool {
	for name, digest := range known {
		content := data
		if name != "" {
			content, _ = l.readBeside(name)
		}
		if sha256.Sum256(content) != digest {
			return false
		}
	}
	return known != nil
}

func (l *loader) load(data []byte, known digests) (source.Offer, error) {
	var folder *document.Folder
	if l.specURL == nil {
		folder = &document.Folder{Own: filepath.Base(l.specFile), Read: func(name string) ([]byte, error) {
			content, err := l.readBeside(name)
			known[name] = sha256.Sum256(content)
			return content, err
		}}
	}
	parsed, err := document.Parse(data, folder)
	if err != nil {
		return source.Offer{}, err
	}
	mapper := newMapper(l, parsed)
	tools, err := mapper.tools()
	l.probed = mapper.firstServer
	return source.Offer{Tools: tools}, err
}

func (l *loader) read(ctx context.Context) ([]byte, error) {
	if l.specURL == nil {
		return readAll(os.Open(l.specFile))
	}
	// The fixed headers and the token are the API's credentials, and the document may be published elsewhere.
	withHeaders := l.ownHost || l.base != nil && sameOrigin(l.base, l.specURL)
	response, err := l.request(ctx, withHeaders)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	switch location, _ := response.Location(); {
	case status == http.StatusOK:
		return readAll(response.Body, nil)
	case status/100 == 3 && location != nil:
		return nil, fmt.Errorf("it redirects to %s; redirects are not followed, so set spec to that", public(location))
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && !withHeaders:
		return nil, fmt.Errorf("HTTP %d; headers are sent for the document only if base_url is on the same host, and list_headers always", status)
	default:
		return nil, fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	}
}

func (l *loader) request(ctx context.Context, withHeaders bool) (response *http.Response, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, l.specURL.String(), nil)
	if err != nil {
		return nil, err
	}
	send := func(header http.Header) (unauthorized bool) {
		attempt := request.Clone(ctx)
		attempt.Header = header
		attempt.Header.Set("Accept", "application/json, application/yaml, */*;q=0.5")
		if response, err = l.client.send(attempt); err != nil || response.StatusCode != http.StatusUnauthorized { //nolint:bodyclose // The caller closes it.
			return false
		}
		response.Body.Close()
		return true
	}
	if !withHeaders {
		send(l.client.access.ListHeaders())
	} else if noToken := l.client.access.Own(ctx, send); noToken != nil {
		return nil, noToken
	}
	return response, err
}

// readBeside reads a file in the document's folder. No link leads it outside.
func (l *loader) readBeside(name string) ([]byte, error) {
	return readAll(os.OpenInRoot(filepath.Dir(l.specFile), filepath.FromSlash(name)))
}

func readAll(file io.ReadCloser, err error) ([]byte, error) {
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxDocumentBytes+1))
	}
	if pathError, ok := errors.AsType[*os.PathError](err); ok {
		return nil, pathError.Err
	}
	if len(data) > maxDocumentBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxDocumentBytes>>20)
	}
	return data, err
}

// server returns the URL that an operation's path is appended to, given the one in the document.
func (l *loader) server(declared string) (*url.URL, error) {
	if l.base != nil {
		return l.base, nil
	}
	server, err := url.Parse(declared)
	if err != nil && l.ownHost {
		// What cannot be read is most often a host with a placeholder.
		server, err = &url.URL{Path: "/"}, nil
	}
	switch {
	case err != nil:
	case l.specURL != nil:
		if declared == "" {
			server.Path = "/"
		}
		if server = l.specURL.ResolveReference(server); l.ownHost {
			server = &url.URL{Scheme: l.specURL.Scheme, Host: l.specURL.Host, Path: server.Path}
		}
	case declared == "":
		return nil, errors.New("the document names no server; set base_url, or --base-url")
	case server.Scheme == "" && server.Host != "":
		server.Scheme = "https"
	}
	if err != nil || !isHTTP(server) {
		return nil, fmt.Errorf("the document's server %q is not a whole http or https URL; set base_url, or --base-url", declared)
	}
	if err := l.client.checkDestination(server); err != nil && len(l.client.access.Names()) > 0 {
		return nil, err
	}
	return server, nil
}
