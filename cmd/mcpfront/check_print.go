package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/client"
	"github.com/mcpfront/mcpfront/internal/status"
)

// maxListed is the most entries, published or skipped, that a report lists one by one.
const maxListed = 100

// printReport ends with the warnings about the config, since the end is what stays on a screen.
func printReport(out io.Writer, report checkReport) error {
	var text strings.Builder
	printBackends(&text, report.Backends)
	if report.Search != nil {
		fmt.Fprintf(&text, "the whole catalog%s\n", describeSearch(report.Search))
	}
	for _, view := range report.Views {
		fmt.Fprintf(&text, "view %s at %s: %s%s\n", view.Name, view.Path, count(len(view.Tools), "tool"), describeSearch(view.Search))
	}
	for _, issuer := range report.Issuers {
		printIssuer(&text, issuer)
	}
	for _, refusal := range report.Refused {
		fmt.Fprintf(&text, "refused %s: %s\n", refusal.Backend, client.OneLine(refusal.Reason))
	}
	for _, note := range report.Notes {
		fmt.Fprintf(&text, "note: %s\n", client.OneLine(note))
	}
	for _, warning := range slices.Concat(report.SizeWarnings, report.configWarnings()) {
		fmt.Fprintf(&text, "warning: %s\n", client.OneLine(warning))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func describeSearch(search *status.Search) string {
	if search == nil {
		return ""
	}
	return fmt.Sprintf(", with search: its list has %s, %d bytes", count(search.Listed, "tool"), search.Bytes)
}

// printIssuer leaves the cause of a failure to the report's warnings.
func printIssuer(text *strings.Builder, issuer status.Issuer) {
	keys, scopes := "no keys", "no scopes from its tokens"
	if issuer.Keys > 0 {
		keys = count(issuer.Keys, "key") + " at " + client.OneLine(issuer.KeysURL)
	}
	if len(issuer.ScopeClaims) > 0 {
		scopes = "scopes from " + strings.Join(issuer.ScopeClaims, ", ")
	}
	fmt.Fprintf(text, "issuer %s: %s; %s\n", issuer.URL, keys, scopes)
}

func printBackends(text *strings.Builder, backends []status.Backend) {
	entries := 0
	for _, backend := range backends {
		entries += len(backend.Offers) + len(backend.Omitted)
	}
	for _, backend := range backends {
		printHeading(text, backend)
		if entries > maxListed {
			printSummary(text, backend)
		} else {
			printEntries(text, backend)
		}
		text.WriteString("\n")
	}
	if entries > maxListed {
		fmt.Fprintf(text, "This is a summary of %d entries; --json prints them all.\n", entries)
	}
}

func printHeading(text *strings.Builder, backend status.Backend) {
	var tools, size int
	for _, offer := range backend.Offers {
		if offer.Kind == "tool" {
			tools, size = tools+1, size+offer.Bytes
		}
	}
	fmt.Fprintf(text, "%s: %s, %d bytes\n", backend.Name, count(tools, "tool"), size)
}

func printEntries(text *strings.Builder, backend status.Backend) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	for _, offer := range backend.Offers {
		size := fmt.Sprintf("%d bytes", offer.Bytes)
		if offer.Kind == "guard" {
			size = "hidden from clients"
		}
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", offer.Kind, client.OneLine(offer.Name), size) // A Builder takes every write.
	}
	_ = table.Flush()
	for _, r := range remarksOn(backend) {
		r.print(text)
	}
}

// remark is a warning about an entry, or the reason why one is skipped. Its name and text are printable.
type remark struct{ label, name, text string }

func remarksOn(backend status.Backend) (remarks []remark) {
	for _, offer := range backend.Offers {
		for _, warning := range offer.Warnings {
			remarks = append(remarks, remark{"warning", client.OneLine(offer.Name), client.OneLine(warning)})
		}
	}
	for _, omitted := range backend.Omitted {
		remarks = append(remarks, remark{"skipped", client.OneLine(omitted.Name), client.OneLine(omitted.Reason)})
	}
	return remarks
}

func (r remark) print(text *strings.Builder) {
	fmt.Fprintf(text, "  %s: %s: %s\n", r.label, r.name, r.text)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
