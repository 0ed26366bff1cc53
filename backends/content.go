package backends

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Content is one block of a tool's result or a prompt's message. Make one with
// [Text], [Image], [Audio], [Link] or [Embedded].
type Content struct {
	Annotations Annotations
	// Meta is MCP's _meta, a JSON object.
	Meta json.RawMessage

	block *pb.Content
}

// Text is a block of text.
func Text(text string) Content { return Content{block: raw.TextContent(text)} }

// Image is a picture, as its raw bytes.
func Image(data []byte, mimeType string) Content {
	return Content{block: &pb.Content{Kind: &pb.Content_Image{Image: &pb.Media{Data: data, MimeType: mimeType}}}}
}

// Audio is a sound, as its raw bytes.
func Audio(data []byte, mimeType string) Content {
	return Content{block: &pb.Content{Kind: &pb.Content_Audio{Audio: &pb.Media{Data: data, MimeType: mimeType}}}}
}

// Link points to a resource that the client may read.
func Link(resource Resource) Content {
	return Content{block: &pb.Content{Kind: &pb.Content_Link{Link: resource.declare()}}}
}

// Embedded holds a resource's contents in place. They need their URI.
func Embedded(contents Contents) Content {
	return Content{block: &pb.Content{Kind: &pb.Content_Embedded{Embedded: contents.encode()}}}
}

func (c Content) encode() *pb.Content {
	if c.block == nil {
		c.block = raw.TextContent("")
	}
	return &pb.Content{Kind: c.block.GetKind(), Annotations: c.Annotations.encode(), Meta: c.Meta}
}

// Role is a side of a conversation. The zero value is [User].
type Role int

// The roles.
const (
	User Role = iota
	Assistant
)

func (r Role) encode() pb.Role {
	if r == Assistant {
		return pb.Role_ROLE_ASSISTANT
	}
	return pb.Role_ROLE_USER
}

// Annotations tell a client how to use content. The zero value says nothing.
type Annotations struct {
	Audience []Role
	// Priority runs from 0 (optional) to 1 (required).
	Priority     *float64
	LastModified time.Time
}

func (a Annotations) encode() *pb.Annotations {
	if len(a.Audience) == 0 && a.Priority == nil && a.LastModified.IsZero() {
		return nil
	}
	encoded := &pb.Annotations{Priority: a.Priority}
	for _, role := range a.Audience {
		encoded.Audience = append(encoded.Audience, role.encode())
	}
	if !a.LastModified.IsZero() {
		encoded.LastModified = a.LastModified.UTC().Format(time.RFC3339)
	}
	return encoded
}

// Icon is a picture for a client's interface.
type Icon struct {
	// Source is an https: or data: URI.
	Source   string
	MIMEType string
	// Sizes are such as "48x48" or "any".
	Sizes []string
	// Theme is "light", "dark" or empty.
	Theme string
}

func icons(all []Icon) (encoded []*pb.Icon) {
	for _, icon := range all {
		encoded = append(encoded, &pb.Icon{Src: icon.Source, MimeType: icon.MIMEType, Sizes: slices.Clone(icon.Sizes), Theme: icon.Theme})
	}
	return encoded
}
