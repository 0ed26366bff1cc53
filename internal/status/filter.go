package status

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// pageRows is the length of each list on one page.
const pageRows = 100

// The query parameters that page the two long lists.
const (
	offersParam  = "page"
	missingParam = "missing"
)

// filter is what the query string asks to see.
type filter struct {
	Text    string
	Backend string
	View    string
	query   url.Values
}

func parseFilter(query url.Values) filter {
	return filter{Text: strings.TrimSpace(query.Get("q")), Backend: query.Get("backend"), View: query.Get("view"), query: query}
}

// Active reports whether anything may be hidden.
func (f filter) Active() bool { return f.Text != "" || f.Backend != "" || f.View != "" }

func (f filter) matches(backend string, texts ...string) bool {
	if f.Backend != "" && f.Backend != backend {
		return false
	}
	wanted := strings.ToLower(f.Text)
	return wanted == "" || slices.ContainsFunc(append(texts, backend), func(text string) bool {
		return strings.Contains(strings.ToLower(text), wanted)
	})
}

// paged is the part of a list that one page shows.
type paged[Row any] struct {
	Rows []Row
	// First and Last count from 1.
	First, Last, Total int
	// Previous and Next are links, or empty.
	Previous, Next string
}

// paginate cuts out the page that the query parameter param names, or the nearest one.
func paginate[Row any](rows []Row, f filter, param string) paged[Row] {
	last := max(1, (len(rows)+pageRows-1)/pageRows)
	number, _ := strconv.Atoi(f.query.Get(param)) // Anything else means the first.
	number = min(max(number, 1), last)
	link := func(to int) string {
		if to < 1 || to > last {
			return ""
		}
		query := url.Values{"q": {f.Text}, "backend": {f.Backend}, "view": {f.View}, param: {strconv.Itoa(to)}}
		return "?" + query.Encode() + "#" + param
	}
	start, end := (number-1)*pageRows, min(number*pageRows, len(rows))
	return paged[Row]{
		Rows: rows[start:end], First: start + 1, Last: end, Total: len(rows),
		Previous: link(number - 1), Next: link(number + 1),
	}
}
