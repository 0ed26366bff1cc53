package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file takes fields out of results. It does not parse them, so it also finds JSON among other text, in lines, or cut
// short. A member starts after "{" or "," with a name in quotes and a colon. No string of valid JSON can hold that, as its quotes are escaped.

const space = " \t\r\n"

// CanOmit reports whether [Case.Omit] can tell a name from what stands between two strings.
func CanOmit(name string) bool {
	return name != "" && !strings.ContainsAny(name[len(name)-1:], ",:[{"+space)
}

// Omit takes the fields that the policies name out of a result's structured content and texts.
func (c *Case) Omit(output *wire.ToolOutput) {
	for _, p := range c.With(Omit) {
		ruling := Allowed
		shorten := func(text *string) {
			if kept := without(*text, p.Omit); kept != nil {
				*text, ruling = string(kept), Changed
			}
		}
		if kept := without(output.Structured, p.Omit); kept != nil {
			output.Structured, ruling = kept, Changed
		}
		for _, block := range output.Content {
			if text := textOf(block); text != nil {
				shorten(text)
			}
		}
		shorten(&output.Note)
		c.Note(p, Omit, ruling)
	}
}

// textOf returns the text of a text block or an embedded resource, or nil.
func textOf(block *pb.Content) *string {
	if kind, ok := block.GetKind().(*pb.Content_Text); ok {
		return &kind.Text
	} else if body, ok := block.GetEmbedded().GetBody().(*pb.ResourceContents_Text); ok {
		return &body.Text
	}
	return nil
}

type text interface{ string | []byte }

// without returns a text without the members that have these names, or nil if it has none. All else keeps its bytes.
func without[T text](in T, names []string) (out []byte) {
	copied := 0
	for at := 0; at < len(in); at++ {
		if in[at] != '{' && in[at] != ',' {
			continue
		}
		from, end := at, namedMember(in, at+1, names)
		if end < 0 {
			continue
		}
		if in[at] == '{' {
			from, end = at+1, leadingMembers(in, end, names)
		}
		if out == nil {
			out = make([]byte, 0, len(in)-(end-from))
		}
		out, copied, at = append(out, in[copied:from]...), end, end-1
	}
	if out == nil {
		return nil
	}
	return append(out, in[copied:]...)
}

// leadingMembers goes on from the end of an object's first member. That one takes the comma after it along, and so does each that is then the first.
func leadingMembers[T text](in T, end int, names []string) int {
	for {
		comma := skipSpace(in, end)
		if comma == len(in) || in[comma] != ',' {
			return end
		}
		if end = namedMember(in, comma+1, names); end < 0 {
			return comma + 1
		}
	}
}

// namedMember returns the end of the member that starts at an offset, or -1 unless there is one with one of the names.
func namedMember[T text](in T, at int, names []string) int {
	if at = skipSpace(in, at); at == len(in) || in[at] != '"' {
		return -1
	}
	end, hasEscapes := stringEnd(in, at)
	colon := skipSpace(in, end)
	if end < at+len(`""`) || colon == len(in) || in[colon] != ':' {
		return -1
	}
	name := in[at+1 : end-1]
	if hasEscapes {
		unescaped, _ := jsontext.AppendUnquote(nil, in[at:end]) // A name that is not valid matches as far as it can be read.
		name = T(unescaped)
	}
	if !slices.ContainsFunc(names, func(omitted string) bool { return omitted == string(name) }) {
		return -1
	}
	if end = valueEnd(in, colon+1); end == colon+1 {
		// No value follows, so this is prose.
		return -1
	}
	return end
}

func skipSpace[T text](in T, at int) int {
	for at < len(in) && in[at] <= ' ' {
		at++
	}
	return at
}

// stringEnd returns the offset after the string that starts at an offset. One that is never closed ends with its line.
func stringEnd[T text](in T, at int) (end int, hasEscapes bool) {
	for at++; at < len(in) && in[at] != '\n'; at++ {
		switch in[at] {
		case '"':
			return at + 1, hasEscapes
		case '\\':
			at, hasEscapes = at+1, true
		}
	}
	return min(at, len(in)), hasEscapes
}

// valueEnd is stringEnd for any value. One that is never closed ends where the text is no longer JSON.
func valueEnd[T text](in T, at int) int {
	for depth := 0; ; {
		next := skipSpace(in, at)
		if next == len(in) {
			return at
		}
		switch char := in[next]; {
		case char == '"':
			at, _ = stringEnd(in, next)
		case char == '{' || char == '[':
			at, depth = next+1, depth+1
		case depth > 0 && (char == '}' || char == ']'):
			at, depth = next+1, depth-1
		case depth > 0 && (char == ',' || char == ':'):
			at = next + 1
		default:
			end := scalarEnd(in, next)
			if end == next {
				return at
			}
			at = end
		}
		if depth == 0 {
			return at
		}
	}
}

// literals has Python's too.
var literals = []string{"true", "false", "null", "NaN", "Infinity", "-Infinity"}

// scalarEnd returns the offset after a number or a literal, or at itself if none starts there.
func scalarEnd[T text](in T, at int) int {
	for _, word := range literals {
		if end := at + len(word); in[at] == word[0] && end <= len(in) && string(in[at:end]) == word {
			return end
		}
	}
	if char := in[at]; char != '-' && (char < '0' || char > '9') {
		return at
	}
	for at < len(in) && strings.IndexByte("0123456789+-.eE", in[at]) >= 0 {
		at++
	}
	return at
}
