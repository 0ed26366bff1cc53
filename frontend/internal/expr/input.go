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
	Arguments     *Arguments
}

const (
	argumentsName = "arguments"
	// callerVariables counts those at the start of variables that every expression sees.
	callerVariables = 5
)

type variable struct {
	name  string
	kind  *cel.Type
	value func(*Input) ref.Val
}

// variables are declared one by one, with their dots, so that a misspelt one is refused.
var variables = []variable{
	{"caller.subject", cel.StringType, func(in *Input) ref.Val { return types.String(in.Subject) }},
	{Issuer, cel.StringType, func(in *Input) ref.Val { return types.String(in.Issuer) }},
	{Scopes, cel.ListType(cel.StringType), func(in *Input) ref.Val { return types.NewStringList(jsonAdapter{}, in.Scopes) }},
	{"caller.claims", cel.MapType(cel.StringType, cel.DynType), func(in *Input) ref.Val { return types.NewMap(jsonAdapter{}, in.Claims) }},
	{Address, cel.StringType, func(in *Input) ref.Val { return types.String(in.Address) }},
	{"tool.name", cel.StringType, func(in *Input) ref.Val { return types.String(in.Tool) }},
	{"tool.backend", cel.StringType, func(in *Input) ref.Val { return types.String(in.Backend) }},
	{argumentsName, cel.MapType(cel.StringType, cel.DynType), func(in *Input) ref.Val { return in.Arguments.valueOf(&in.Arguments.root) }},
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
