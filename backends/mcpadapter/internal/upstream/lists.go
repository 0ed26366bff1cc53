package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/internal/budget"
)

const (
	// maxEntries stops a list whose pages never end, and maxListMessages one that is as large as so many messages.
	maxEntries      = 10_000
	maxListMessages = 4
)

// noSuchList are the statuses with which a server may say that it lacks a list.
var noSuchList = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}

// Lists holds the entries of all pages, as the server wrote them.
type Lists struct {
	Tools, Prompts, Resources, Templates []jsontext.Value
	Instructions                         string
	// Stateful says that the server may keep state in a session or a process.
	Stateful bool
	// AnyTask says that the server may make any call a task, as the tasks extension allows.
	// LegacyTasks says that it has the tasks of 2025-11-25, where each tool says whether it takes them.
	AnyTask, LegacyTasks bool
	// Failures says which lists are missing or cut short.
	Failures []error
}

// List gets each list that the server says it has. One that it refuses does not cost the others, except that of the tools.
func (s *Server) List(ctx context.Context) (Lists, error) {
	// Only the context of a load knows ready_timeout.
	s.startTime.Store(new(source.FirstLoadTimeout(ctx)))
	select {
	case <-s.changed:
	default:
	}
	for first := true; ; first = false {
		current, err := s.shared.session(ctx)
		if err != nil {
			return Lists{}, err
		}
		lists, err := current.list(ctx)
		if errors.Is(err, budget.ErrNoRoom) {
			err = ErrBusy
		}
		switch current.noteCheck(err); {
		case err == nil:
			return lists, nil
		case first && current.mayResend(ctx, err):
			continue
		case !current.conn.HasSession() && !errors.Is(err, ErrBusy):
			// Nothing is lost with it, and the server may have been replaced by one of another revision.
			current.retire()
		}
		return Lists{}, err
	}
}

func (s *session) list(ctx context.Context) (Lists, error) {
	all := Lists{Instructions: s.greeting.instructions, Stateful: s.conn.HasSession()}
	has := s.greeting.capabilities.has
	all.AnyTask, all.LegacyTasks = s.dialect.modern && s.greeting.capabilities.inside("extensions").has(tasksExtension), !s.dialect.modern && has("tasks")
	for _, list := range []struct {
		offered        bool
		method, member string
		entries        *[]jsontext.Value
	}{
		// A server that declares nothing may still have tools.
		{has("tools") || !has("prompts") && !has("resources"), "tools/list", "tools", &all.Tools},
		{has("prompts"), "prompts/list", "prompts", &all.Prompts},
		{has("resources"), "resources/list", "resources", &all.Resources},
		{has("resources"), "resources/templates/list", "resourceTemplates", &all.Templates},
	} {
		if !list.offered {
			continue
		}
		var err error
		if *list.entries, err = s.readPages(ctx, list.method, list.member); err == nil || isMethodNotFound(err) {
			continue
		}
		_, refused := errors.AsType[*rpc.Error](err)
		_, tooLarge := errors.AsType[rpc.TooLargeError](err)
		lacksList := refused && rpc.Status(err) == 0 || tooLarge || errors.Is(err, errUnusableList) ||
			slices.Contains(noSuchList, rpc.Status(err)) && (has("tools") || !s.conn.HasSession())
		if err = fmt.Errorf("%s: %w", list.method, err); list.member == "tools" || !lacksList {
			return all, err
		}
		all.Failures = append(all.Failures, err)
	}
	return all, nil
}

var errUnusableList = errors.New("the list cannot be used")

// readPages returns the entries that it has got, also with an error.
func (s *session) readPages(ctx context.Context, method, member string) (entries []jsontext.Value, _ error) {
	cursors, seen, size := map[string]bool{}, map[string]bool{}, 0
	for cursor := (*string)(nil); ; {
		encoded, err := s.ask(ctx, method, params{Cursor: cursor})
		if err != nil {
			return entries, err
		}
		var page map[string]jsontext.Value
		var listed []jsontext.Value
		if err = json.Unmarshal(encoded, &page, rpc.Verbatim); err == nil && page[member] != nil {
			err = json.Unmarshal(page[member], &listed, rpc.Verbatim)
		}
		if err != nil {
			return entries, fmt.Errorf("%w: %w", errUnusableList, err)
		}
		// A server that ignores its own cursor gives the first page again.
		for _, entry := range listed {
			if !seen[string(entry)] {
				seen[string(entry)], entries, size = true, append(entries, entry), size+len(entry)
			}
		}
		if limit := maxListMessages * s.seat.server.config.MaxMessageBytes; len(entries)+len(cursors) > maxEntries || size > limit {
			return nil, fmt.Errorf("%w: it has more than %d entries and pages, or %d bytes", errUnusableList, maxEntries, limit)
		}
		cursor = nil
		_ = json.Unmarshal(page["nextCursor"], &cursor) // Without one, this is the last page.
		// Only since 2026-07-28 is the empty string a cursor like any other.
		if cursor == nil || page["nextCursor"].Kind() != '"' || cursors[*cursor] || *cursor == "" && !s.dialect.modern {
			return entries, nil
		}
		cursors[*cursor], size = true, size+len(*cursor)
	}
}
