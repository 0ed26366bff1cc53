package status

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSource string
)

// Handler serves the page at "/" and the whole report at "/status.json". It
// calls report once for each request.
func Handler(report func() Report) http.Handler {
	// A browser hashes the style after normalizing its line ends, so it gets none.
	style := strings.Join(strings.Fields(styleSource), " ")
	sum := sha256.Sum256([]byte(style))
	policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	page := template.Must(template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(style) }, //nolint:gosec // Our own file.
		"ago":     ago,
		"latency": latency,
		"indent":  indent,
	}).Parse(pageSource))

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", serve("text/html; charset=utf-8", policy, func(body *bytes.Buffer, r *http.Request) error {
		return page.Execute(body, newPage(report(), parseFilter(r.URL.Query())))
	}))
	mux.Handle("GET /status.json", serve("application/json", policy, func(body *bytes.Buffer, _ *http.Request) error {
		return json.MarshalWrite(body, report(), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
	}))
	return mux
}

func serve(contentType, policy string, render func(*bytes.Buffer, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		if err := render(&body, r); err != nil {
			http.Error(w, "render the status: "+err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = body.WriteTo(w) // An error means that the client has gone.
	}
}
