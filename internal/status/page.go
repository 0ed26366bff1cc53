package status

import (
	"cmp"
	"slices"
)

// page is a report, arranged for page.html.
type page struct {
	Report
	Filter filter
	Tools  int
	// Down names the backends that have no healthy instance.
	Down     []string
	Services []backendRow
	Missing  paged[missingRow]
	Offers   paged[offerRow]
}

type backendRow struct {
	Backend
	Healthy  int
	Tools    int
	Warnings int
	// Cause is that of an instance that is failing.
	Cause string
}

// missingRow is an omission or, with no name, a refused registration.
type missingRow struct {
	Refusal
	Name string
}

type offerRow struct {
	*Offer
	Backend string
	Down    bool
	Cause   string
	Views   []string
}

func newPage(report Report, f filter) page {
	p := page{Report: report, Filter: f}
	for _, backend := range report.Backends {
		row := summarize(backend)
		p.Services = append(p.Services, row)
		p.Tools += row.Tools
		if row.Healthy == 0 {
			p.Down = append(p.Down, backend.Name)
		}
	}
	p.Missing = paginate(missingRows(report, f), f, missingParam)
	p.Offers = paginate(offerRows(p.Services, report.Views, f), f, offersParam)
	return p
}

func summarize(backend Backend) backendRow {
	row := backendRow{Backend: backend}
	for _, instance := range backend.Instances {
		if instance.Health == "healthy" {
			row.Healthy++
		}
		row.Cause = cmp.Or(row.Cause, instance.Cause)
	}
	for _, offer := range backend.Offers {
		row.Warnings += len(offer.Warnings)
		if offer.Kind == "tool" {
			row.Tools++
		}
	}
	return row
}

func missingRows(report Report, f filter) (rows []missingRow) {
	for _, refusal := range report.Refused {
		// Its tools are unknown, so it may be what any search is for.
		if f.Backend == "" || f.Backend == refusal.Backend {
			rows = append(rows, missingRow{Refusal: refusal})
		}
	}
	for _, backend := range report.Backends {
		for _, omission := range backend.Omitted {
			if f.matches(backend.Name, omission.Name, omission.Reason) {
				rows = append(rows, missingRow{Refusal{Backend: backend.Name, Reason: omission.Reason}, omission.Name})
			}
		}
	}
	return rows
}

func offerRows(backends []backendRow, views []View, f filter) (rows []offerRow) {
	viewsOfTool := map[string][]string{}
	for _, view := range views {
		for _, tool := range view.Tools {
			viewsOfTool[tool] = append(viewsOfTool[tool], view.Name)
		}
	}
	for _, backend := range backends {
		for i, offer := range backend.Offers {
			row := offerRow{Offer: &backend.Offers[i], Backend: backend.Name, Down: backend.Healthy == 0, Cause: backend.Cause}
			if offer.Kind == "tool" {
				row.Views = viewsOfTool[offer.Name]
			}
			if f.matches(backend.Name, offer.Name, offer.Description) && (f.View == "" || slices.Contains(row.Views, f.View)) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}
