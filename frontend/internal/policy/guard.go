package policy

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// Question is what a guard is asked.
type Question struct {
	Caller    Caller
	Tool      Tool
	Arguments jsontext.Value
	// Result is MCP's CallToolResult. It is nil before the call.
	Result jsontext.Value
}

// Caller is what expressions see under that name.
type Caller struct {
	Subject string                    `json:"subject"`
	Issuer  string                    `json:"issuer"`
	Scopes  []string                  `json:"scopes"`
	Claims  map[string]jsontext.Value `json:"claims"`
	Address string                    `json:"address"`
}

// Tool is what expressions see under that name.
type Tool struct {
	Name    string `json:"name"`
	Backend string `json:"backend"`
}

// Verdict is what a guard answers.
type Verdict struct {
	Allow   bool
	Message string
	// Arguments and Result are replacements, or absent.
	Arguments, Result jsontext.Value
}

// Question returns the case's question for a guard. result is nil before the call.
func (c *Case) Question(result []byte) Question {
	in := &c.Input
	return Question{Caller{in.Subject, in.Issuer, in.Scopes, in.Claims, in.Address}, Tool{in.Tool, in.Backend}, c.Arguments, result}
}

// For returns the question as the arguments of a tool with that shape. It leaves out what the
// tool has no room for, but never any of what is to be judged, which would then pass unseen.
func (q Question) For(shape schema.Shape) []byte {
	object := append(make([]byte, 0, len(q.Arguments)+len(q.Result)+512), '{')
	object = appendWanted(object, shape, "caller", wire.Marshal(q.Caller))
	object = appendWanted(object, shape, "tool", wire.Marshal(q.Tool))
	if q.Result == nil || shape.HasRoomFor("arguments") {
		object = schema.AppendMember(object, "arguments", q.Arguments)
	}
	if q.Result != nil {
		object = schema.AppendMember(object, "result", q.Result)
	}
	return append(object, '}')
}

func appendWanted(object []byte, outer schema.Shape, name string, whole []byte) []byte {
	if !outer.HasRoomFor(name) {
		return object
	}
	_, shape := outer.Member(name)
	wanted := []byte("{")
	_ = schema.Members(whole, func(written, value []byte) bool { // It has just been encoded.
		if name := string(written); shape.HasRoomFor(name) {
			wanted = schema.AppendMember(wanted, name, value)
		}
		return true
	})
	return schema.AppendMember(object, name, append(wanted, '}'))
}

// ParseVerdict reads a guard's structured result.
func ParseVerdict(answer []byte) (Verdict, error) {
	var written struct {
		Allow     *bool          `json:"allow"`
		Message   string         `json:"message"`
		Arguments jsontext.Value `json:"arguments"`
		Result    jsontext.Value `json:"result"`
	}
	// The library's error could quote what the guard was shown.
	if json.Unmarshal(answer, &written) != nil || written.Allow == nil {
		return Verdict{}, errors.New(`its result is not an object with "allow" as true or false, and any "message" as a string`)
	}
	var misspelt error
	_ = schema.Members(answer, func(name, _ []byte) bool { // It has just been read.
		for _, meant := range []string{"arguments", "result"} {
			if string(name) != meant && schema.FoldsTo(name, meant) {
				misspelt = fmt.Errorf("its result has %q, which would not replace anything; write %q", name, meant)
			}
		}
		return misspelt == nil
	})
	return Verdict{*written.Allow, written.Message, written.Arguments, written.Result}, misspelt
}
