package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/client"
	"github.com/mcpfront/mcpfront/internal/status"
)

const (
	// maxExamples is how many names stand for a longer list in a summary.
	maxExamples = 3
	// maxGroups is how many kinds of warning, and how many reasons for skipping, a summary gives for a backend.
	maxGroups = 15
)

// particulars matches what differs between two remarks of one kind: a route, a place
// in a schema, a quoted name or pattern, and any word with a digit, a slash or an inner dot.
var particulars = regexp.MustCompile(`^[A-Z]+ /\S*|\(at /.*|"[^"]*"|\x60[^\x60]*\x60|\S*(?:[/\d]|\w\.\w)\S*`)

// printSummary stands in for [printEntries] in a large catalog. Its length does not grow with the backend's.
func printSummary(text *strings.Builder, backend status.Backend) {
	printLargest(text, backend.Offers)
	remarks := remarksOn(backend)
	for _, label := range []string{"warning", "skipped"} {
		groups := groupAlike(remarks, label)
		shown := groups[:min(len(groups), maxGroups)]
		for _, group := range shown {
			printGroup(text, group)
		}
		if rest := slices.Concat(groups[len(shown):]...); len(rest) > 0 {
			fmt.Fprintf(text, "  %s: %d more of other kinds\n", label, len(rest))
		}
	}
}

// printLargest names the tools that cost a model most, and counts the entries that are not tools.
func printLargest(text *strings.Builder, offers []status.Offer) {
	tools := slices.DeleteFunc(slices.Clone(offers), func(offer status.Offer) bool { return offer.Kind != "tool" })
	slices.SortStableFunc(tools, func(a, b status.Offer) int { return cmp.Compare(b.Bytes, a.Bytes) })
	var largest []string
	for _, tool := range tools[:min(len(tools), maxExamples)] {
		largest = append(largest, fmt.Sprintf("%s (%d bytes)", client.OneLine(tool.Name), tool.Bytes))
	}
	if len(largest) > 0 {
		fmt.Fprintf(text, "  largest: %s\n", strings.Join(largest, ", "))
	}
	if others := len(offers) - len(tools); others > 0 {
		fmt.Fprintf(text, "  prompts and resources: %d\n", others)
	}
}

// groupAlike groups the remarks with a label that differ only in their particulars. The largest group comes first.
func groupAlike(remarks []remark, label string) (groups [][]remark) {
	indexOf := map[string]int{}
	for _, r := range remarks {
		if r.label != label {
			continue
		}
		kind := particulars.ReplaceAllString(r.text, "")
		if _, known := indexOf[kind]; !known {
			indexOf[kind], groups = len(groups), append(groups, nil)
		}
		groups[indexOf[kind]] = append(groups[indexOf[kind]], r)
	}
	slices.SortStableFunc(groups, func(a, b []remark) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

// printGroup prints the first remark whole, and then how many are like it.
func printGroup(text *strings.Builder, group []remark) {
	group[0].print(text)
	var names []string
	for _, r := range group[1:min(len(group), 1+maxExamples)] {
		names = append(names, r.name)
	}
	if len(group) > 1+maxExamples {
		names = append(names, "…")
	}
	if len(names) > 0 {
		fmt.Fprintf(text, "    and %d more like it: %s\n", len(group)-1, strings.Join(names, ", "))
	}
}
