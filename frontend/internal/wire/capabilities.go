package wire

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Elicit is the method that asks the user.
const Elicit = "elicitation/create"

// Capabilities are the ClientCapabilities that the frontend acts on.
type Capabilities struct {
	Elicitation *elicitation `json:"elicitation,omitzero"`
	Sampling    *sampling    `json:"sampling,omitzero"`
	Roots       *struct{}    `json:"roots,omitzero"`
	Extensions  *extensions  `json:"extensions,omitzero"`
}

type elicitation struct {
	Form *struct{} `json:"form,omitzero"`
	URL  *struct{} `json:"url,omitzero"`
}

type sampling struct {
	Tools *struct{} `json:"tools,omitzero"`
}

// ParseCapabilities takes what it cannot read as not declared.
func ParseCapabilities(declared jsontext.Value) (c Capabilities) {
	if json.Unmarshal(declared, &c, jsontext.AllowDuplicateNames(true)) != nil {
		return Capabilities{}
	}
	return c
}

// Questions decodes a backend's request for input, and also returns the capabilities
// that it needs and c lacks. The error says how the request breaks the contract.
func (c Capabilities) Questions(asked *pb.InputRequired) (requests map[string]InputRequest, missing Capabilities, err error) {
	if encoded := asked.GetRequests(); len(encoded) > 0 {
		if err := json.Unmarshal(jsonfix.Surrogates(encoded), &requests); err != nil {
			return nil, missing, fmt.Errorf("the requests for input: %w", err)
		}
	}
	if len(requests)+len(asked.GetState()) == 0 {
		return nil, missing, errors.New("a request for input with neither requests nor state")
	}
	missing, err = c.Missing(requests)
	return requests, missing, err
}

// Missing returns the capabilities that the requests need and c lacks.
func (c Capabilities) Missing(requests map[string]InputRequest) (missing Capabilities, err error) {
	for key, request := range requests {
		var params struct {
			Mode  string         `json:"mode"`
			Tools jsontext.Value `json:"tools"`
		}
		if len(request.Params) > 0 {
			if err := json.Unmarshal(request.Params, &params); err != nil {
				return missing, fmt.Errorf("the params of %q: %w", key, err)
			}
		}
		switch request.Method {
		case Elicit:
			c.needElicitation(&missing, params.Mode == "url")
		case "sampling/createMessage":
			if !IsAbsent(params.Tools) && (c.Sampling == nil || c.Sampling.Tools == nil) {
				missing.Sampling = &sampling{Tools: &struct{}{}}
			} else if c.Sampling == nil && missing.Sampling == nil {
				missing.Sampling = &sampling{}
			}
		case "roots/list":
			if c.Roots == nil {
				missing.Roots = &struct{}{}
			}
		default:
			return missing, fmt.Errorf("%q asks with the unknown method %q", key, request.Method)
		}
	}
	return missing, nil
}

// needElicitation follows the rule that declaring no mode declares forms.
func (c Capabilities) needElicitation(missing *Capabilities, byURL bool) {
	has := c.Elicitation
	if has != nil && (byURL && has.URL != nil || !byURL && (has.Form != nil || has.URL == nil)) {
		return
	}
	if missing.Elicitation == nil {
		missing.Elicitation = &elicitation{}
	}
	if byURL {
		missing.Elicitation.URL = &struct{}{}
	} else if has != nil {
		missing.Elicitation.Form = &struct{}{}
	}
}
