package expr

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"
)

// These are the variables of which others ask whether an expression reads them.
const (
	Issuer  = "caller.issuer"
	Scopes  = "caller.scopes"
	Address = "caller.address"
)

// Input is what an expression sees.
type Input struct {
	Issuer, Subject string
	Scopes          []string
	// Claims holds each claim as the JSON that its issuer wrote.
	Claims  map[string]jsontext.Value
	Address string
	// Tool, Backend and Arguments are for policies alone.
	Tool, Backend string
	Arguments     Arguments
}

const (
	argumentsName = "arguments"
	claimsName    = "caller.claims"
	// callerVariables counts those at the start of variables that every expression sees.
	callerVariables = 5
)

type variable struct {
	name  string
	kind  *cel.Type
	value func(*Input) ref.Val
	// text is nil unless the variable is a string.
	text func(*Input) string
}

func textual(name string, text func(*Input) string) variable {
	return variable{name, cel.StringType, func(in *Input) ref.Val { return types.String(text(in)) }, text}
}

// variables are declared one by one, with their dots, so that a misspelt one is refused.
var variables = []variable{
	textual("caller.subject", func(in *Input) string { return in.Subject }),
	textual(Issuer, func(in *Input) string { return in.Issuer }),
	{Scopes, cel.ListType(cel.StringType), func(in *Input) ref.Val { return types.NewStringList(jsonAdapter{}, in.Scopes) }, nil},
	{claimsName, cel.MapType(cel.StringType, cel.DynType), func(in *Input) ref.Val { return types.NewMap(jsonAdapter{}, in.Claims) }, nil},
	textual(Address, func(in *Input) string { return in.Address }),
	textual("tool.name", func(in *Input) string { return in.Tool }),
	textual("tool.backend", func(in *Input) string { return in.Backend }),
	{argumentsName, cel.MapType(cel.StringType, cel.DynType), func(in *Input) ref.Val { return in.Arguments.valueOf(&in.Arguments.root) }, nil},
}

// activation hands the variables of an input to the library.
type activation struct{ input *Input }

func (a activation) ResolveName(name string) (any, bool) {
	for _, variable := range variables {
		if variable.name == name {
			return variable.value(a.input), true
		}
	}
	return nil, false
}

func (activation) Parent() cel.Activation { return nil }
