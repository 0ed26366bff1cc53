package translate

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// ToolResult is the result of tools/call.
type ToolResult struct {
	Type       string           `json:"resultType"`
	Content    []jsontext.Value `json:"content"`
	Structured jsontext.Value   `json:"structuredContent"`
	IsError    bool             `json:"isError"`
	Meta       Meta             `json:"_meta"`
}

// Proto returns the contract's form.
func (r ToolResult) Proto() *pb.ToolResult {
	if r.Type == "" {
		// Before 2026-07-28, which added resultType, structured content had to be an object, and null meant none.
		r.Structured = present(r.Structured)
	}
	return &pb.ToolResult{Content: each(r.Content, content), StructuredContent: r.Structured, IsError: r.IsError, Meta: r.Meta.encode()}
}

// ResourceResult is the result of resources/read.
type ResourceResult struct {
	Contents   []contents `json:"contents"`
	TTL        *float64   `json:"ttlMs"`
	CacheScope string     `json:"cacheScope"`
	Meta       Meta       `json:"_meta"`
}

// Proto returns the contract's form.
func (r ResourceResult) Proto() *pb.ResourceResult {
	const yearMs = 365 * 24 * 3600 * 1000
	result := &pb.ResourceResult{Contents: each(r.Contents, contents.proto), Shared: r.CacheScope == "public", Meta: r.Meta.encode()}
	if r.TTL != nil {
		result.Ttl = durationpb.New(time.Duration(min(max(*r.TTL, 0), yearMs)) * time.Millisecond)
	}
	return result
}

// PromptResult is the result of prompts/get.
type PromptResult struct {
	Description string    `json:"description"`
	Messages    []message `json:"messages"`
	Meta        Meta      `json:"_meta"`
}

type message struct {
	Role    string         `json:"role"`
	Content jsontext.Value `json:"content"`
}

// Proto returns the contract's form.
func (r PromptResult) Proto() *pb.PromptResult {
	return &pb.PromptResult{Description: r.Description, Meta: r.Meta.encode(), Messages: each(r.Messages, func(m message) *pb.PromptMessage {
		return &pb.PromptMessage{Role: role(m.Role), Content: content(m.Content)}
	})}
}

// CompleteResult is the result of completion/complete.
type CompleteResult struct {
	Completion struct {
		Values  []string `json:"values"`
		Total   uint32   `json:"total"`
		HasMore bool     `json:"hasMore"`
	} `json:"completion"`
}

// Proto returns the contract's form.
func (r CompleteResult) Proto() *pb.CompleteResponse {
	return &pb.CompleteResponse{Values: r.Completion.Values, Total: r.Completion.Total, HasMore: r.Completion.HasMore}
}

// content keeps a block that it cannot read as text, since the call has run.
func content(encoded jsontext.Value) *pb.Content {
	var block struct {
		Resource
		Type     string   `json:"type"`
		Text     string   `json:"text"`
		Data     binary   `json:"data"`
		Embedded contents `json:"resource"`
	}
	if err := json.Unmarshal(encoded, &block); err != nil {
		return asText(encoded)
	}
	converted := &pb.Content{Annotations: block.Annotations.proto(), Meta: block.Meta.encode()}
	switch block.Type {
	case "text":
		converted.Kind = &pb.Content_Text{Text: block.Text}
	case "image":
		converted.Kind = &pb.Content_Image{Image: &pb.Media{Data: block.Data, MimeType: block.MimeType}}
	case "audio":
		converted.Kind = &pb.Content_Audio{Audio: &pb.Media{Data: block.Data, MimeType: block.MimeType}}
	case "resource_link":
		converted.Kind = &pb.Content_Link{Link: block.Proto()}
	case "resource":
		converted.Kind = &pb.Content_Embedded{Embedded: block.Embedded.proto()}
	default:
		return asText(encoded)
	}
	return converted
}

func asText(block jsontext.Value) *pb.Content {
	return &pb.Content{Kind: &pb.Content_Text{Text: string(block)}}
}

type contents struct {
	URI      string  `json:"uri"`
	MimeType string  `json:"mimeType"`
	Text     string  `json:"text"`
	Blob     *binary `json:"blob"`
	Meta     Meta    `json:"_meta"`
}

func (c contents) proto() *pb.ResourceContents {
	converted := &pb.ResourceContents{Uri: c.URI, MimeType: c.MimeType, Meta: c.Meta.encode(), Body: &pb.ResourceContents_Text{Text: c.Text}}
	if c.Blob != nil {
		converted.Body = &pb.ResourceContents_Blob{Blob: *c.Blob}
	}
	return converted
}

// binary is base64 that may have line breaks and lack padding.
type binary []byte

func (b *binary) UnmarshalText(text []byte) (err error) {
	*b, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(string(text), "=\r\n"))
	return err
}
