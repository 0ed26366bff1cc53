package wire

import (
	"math"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The functions of this file write the members of an open object.

func content(e *Encoder, block *pb.Content) {
	annotated, meta := block.GetAnnotations(), block.GetMeta()
	switch kind := block.GetKind().(type) {
	case *pb.Content_Image:
		media(e, "image", kind.Image)
	case *pb.Content_Audio:
		media(e, "audio", kind.Audio)
	case *pb.Content_Link:
		e.literal(`"type":"resource_link"`)
		resource(e, kind.Link)
		if annotated == nil {
			annotated = kind.Link.GetAnnotations()
		}
		if len(meta) == 0 {
			meta = kind.Link.GetMeta()
		}
	case *pb.Content_Embedded:
		e.literal(`"type":"resource","resource":{`)
		resourceContents(e, kind.Embedded)
		e.literal("}")
	default:
		e.literal(`"type":"text","text":`)
		e.text(block.GetText())
	}
	annotations(e, annotated)
	e.optionalRaw("_meta", meta)
}

func media(e *Encoder, kind string, m *pb.Media) {
	e.key("type").text(kind)
	e.key("data").base64(m.GetData())
	e.key("mimeType").text(m.GetMimeType())
}

func resource(e *Encoder, r *pb.Resource) {
	e.key("uri").text(r.GetUri())
	described(e, r)
	e.optionalText("mimeType", r.GetMimeType())
	if r.Size != nil {
		e.key("size").integer(r.GetSize())
	}
}

func resourceContents(e *Encoder, r *pb.ResourceContents) {
	e.key("uri").text(r.GetUri())
	e.optionalText("mimeType", r.GetMimeType())
	if blob, ok := r.GetBody().(*pb.ResourceContents_Blob); ok {
		e.key("blob").base64(blob.Blob)
	} else {
		e.key("text").text(r.GetText())
	}
	e.optionalRaw("_meta", r.GetMeta())
}

func annotations(e *Encoder, a *pb.Annotations) {
	if a == nil {
		return
	}
	e.key("annotations").literal("{")
	if len(a.GetAudience()) > 0 {
		e.key("audience").literal("[")
		for _, r := range a.GetAudience() {
			e.separate()
			e.text(role(r))
		}
		e.literal("]")
	}
	if a.Priority != nil && !math.IsNaN(a.GetPriority()) {
		e.key("priority").number(min(max(a.GetPriority(), 0), 1))
	}
	e.optionalText("lastModified", timestamp(a.GetLastModified()))
	e.literal("}")
}

func role(r pb.Role) string {
	if r == pb.Role_ROLE_ASSISTANT {
		return "assistant"
	}
	return "user"
}

type describable interface {
	GetName() string
	GetTitle() string
	GetDescription() string
	GetIcons() []*pb.Icon
}

func described(e *Encoder, d describable) {
	e.key("name").text(d.GetName())
	e.optionalText("title", d.GetTitle())
	e.optionalText("description", d.GetDescription())
	if len(d.GetIcons()) > 0 {
		objects(e.key("icons"), d.GetIcons(), icon)
	}
}

func icon(e *Encoder, i *pb.Icon) {
	e.key("src").text(i.GetSrc())
	e.optionalText("mimeType", i.GetMimeType())
	if len(i.GetSizes()) > 0 {
		e.key("sizes").raw(Marshal(i.GetSizes()))
	}
	if theme := i.GetTheme(); theme == "light" || theme == "dark" {
		e.key("theme").text(theme)
	}
}
