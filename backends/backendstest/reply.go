package backendstest

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Reply is all that a request has given the client, over all its rounds.
type Reply struct {
	// Err is nil if the request succeeded. For an error that a client would get only
	// as a reference, it is the handler's own. A missing resource is [backends.ErrNotFound].
	Err error
	// IsError says that Err is a tool's error, which the model reads.
	IsError bool

	// Text is that of all the blocks, a line each.
	Text string
	// Content holds a tool's blocks, a resource's contents, or a prompt's messages.
	Content []Block
	// Structured is a tool's structured content.
	Structured json.RawMessage

	// Questions are those that the handler asked, including a last one that had no answer.
	Questions []Question
	Progress  []Progress
	// Logs holds the JSON of each message for the client's log.
	Logs []string
	// Task says that the call became a task, and Checkpoints are those that it saved.
	Task        bool
	Checkpoints [][]byte
}

// Block is one piece of content.
type Block struct {
	// Type is MCP's: "text", "image", "audio", "resource_link" or "resource".
	Type          string
	URI, MIMEType string
	Text          string
	// Data holds the bytes of an image, a sound or a blob.
	Data []byte
	Meta json.RawMessage
	// Role is that of a prompt's message.
	Role backends.Role
}

// Progress is one call of [backends.Progress].
type Progress struct {
	Done, Total float64
	Message     string
}

// Decode decodes the structured content, or else the text, into a pointer. It returns Err if that is set.
func (r Reply) Decode(into any) error {
	switch {
	case r.Err != nil:
		return r.Err
	case r.Structured != nil:
		return infer.Unmarshal(r.Structured, into)
	default:
		return infer.Unmarshal([]byte(r.Text), into)
	}
}

func toolError(text string) (reply Reply) {
	reply.addToolResult(raw.ErrorResult(text))
	return reply
}

func (r *Reply) add(block Block) {
	if r.Content = append(r.Content, block); r.Text != "" && block.Text != "" {
		r.Text += "\n"
	}
	r.Text += block.Text
}

// addToolResult adds the text blocks that a frontend does too.
func (r *Reply) addToolResult(result *pb.ToolResult) {
	for _, content := range result.GetContent() {
		r.add(blockOf(content))
	}
	structured := result.GetStructuredContent()
	if hasText := slices.ContainsFunc(r.Content, func(b Block) bool { return b.Type == "text" }); len(structured) > 0 && (!hasText || result.GetIsError()) {
		r.add(Block{Type: "text", Text: string(structured)})
	}
	if note := result.GetNote(); note != "" {
		r.add(Block{Type: "text", Text: note})
	}
	if r.IsError = result.GetIsError(); r.IsError {
		r.Err = errors.New(r.Text)
	} else if len(structured) > 0 {
		r.Structured = structured
	}
}

func blockOf(content *pb.Content) (block Block) {
	switch kind := content.GetKind().(type) {
	case *pb.Content_Image:
		block = Block{Type: "image", MIMEType: kind.Image.GetMimeType(), Data: kind.Image.GetData()}
	case *pb.Content_Audio:
		block = Block{Type: "audio", MIMEType: kind.Audio.GetMimeType(), Data: kind.Audio.GetData()}
	case *pb.Content_Link:
		block = Block{Type: "resource_link", URI: kind.Link.GetUri(), MIMEType: kind.Link.GetMimeType()}
	case *pb.Content_Embedded:
		block = blockOfContents(kind.Embedded)
	default:
		block = Block{Type: "text", Text: content.GetText()}
	}
	block.Meta = content.GetMeta()
	return block
}

func resourceOf(r *pb.Resource) backends.Resource {
	return backends.Resource{
		URI: r.GetUri(), Name: r.GetName(), Title: r.GetTitle(), Description: r.GetDescription(), MIMEType: r.GetMimeType(), Size: r.GetSize(), Meta: r.GetMeta(),
	}
}

func blockOfContents(contents *pb.ResourceContents) Block {
	return Block{Type: "resource", URI: contents.GetUri(), MIMEType: contents.GetMimeType(), Text: contents.GetText(), Data: contents.GetBlob(), Meta: contents.GetMeta()}
}
