package policy

import (
	"encoding/base64"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Size is how much a model would read of a result. It gets the content or the structured content, which mostly say the same.
func Size(output *wire.ToolOutput) int {
	size := 0
	for _, block := range output.Content {
		size += sizeOf(block)
	}
	return max(size, len(output.Structured)) + len(output.Note)
}

func sizeOf(block *pb.Content) int {
	embedded := block.GetEmbedded()
	beside := len(block.GetMeta()) + len(embedded.GetMeta()) + len(embedded.GetUri())
	if text := textOf(block); text != nil {
		return beside + len(*text)
	} else if block.GetLink() != nil {
		return proto.Size(block)
	}
	return beside + base64.StdEncoding.EncodedLen(len(block.GetImage().GetData())+len(block.GetAudio().GetData())+len(embedded.GetBlob()))
}

// Cap cuts a result to the smallest limit of the policies. hasSchema says that the client will hold a success to an output schema.
func (c *Case) Cap(output *wire.ToolOutput, hasSchema bool) {
	var strictest *Policy
	for _, p := range c.Stack {
		if p.has(Cap) && (strictest == nil || p.MaxResultBytes < strictest.MaxResultBytes) {
			strictest = p
		}
	}
	if strictest == nil {
		return
	}
	ruling := Allowed
	if Size(output) > strictest.MaxResultBytes {
		cut(output, strictest.MaxResultBytes, hasSchema)
		ruling = Changed
	}
	c.Note(strictest, Cap, ruling)
}

func cut(output *wire.ToolOutput, limit int, hasSchema bool) {
	notice := fmt.Sprintf("[This result is cut short: it has %d bytes, and the limit is %d. "+
		"To see the rest, narrow the request, such as with a filter, fewer fields or a smaller page.]", Size(output), limit)
	if !output.IsError {
		notice = "[The call succeeded. " + notice[1:]
	}
	// The note has an API's headers, which may say how to get the next page.
	note := start(output.Note, limit/4)
	room := max(limit-len(notice), limit/2) - len(note)
	if output.NeedsTextCopy() || len(output.Structured) > limit {
		output.Content = append(output.Content, wire.Text(string(output.Structured[:min(len(output.Structured), limit)])))
	}
	if output.Content = within(output.Content, room); note != "" {
		output.Content = append(output.Content, wire.Text(note))
	}
	output.Content, output.Note = append(output.Content, wire.Text(notice)), ""
	if len(output.Structured) > limit {
		// A part of it would be no JSON. Clients throw a success away if it lacks the structured content that its tool declares.
		output.Structured, output.IsError, output.Succeeded = nil, hasSchema, hasSchema
	}
}

// within keeps the blocks up to the text that fills the room. It passes over any other block that does not fit.
func within(content []*pb.Content, room int) (kept []*pb.Content) {
	for _, block := range content {
		size, text := sizeOf(block), textOf(block)
		if size <= room {
			kept, room = append(kept, block), room-size
		} else if text != nil && size-len(*text) <= room {
			if *text = start(*text, room-(size-len(*text))); *text != "" {
				kept = append(kept, block)
			}
			break
		}
	}
	return kept
}

// start returns the whole characters of a text that fit into limit bytes.
func start(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
