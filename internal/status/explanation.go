package status

import "github.com/go-json-experiment/json/jsontext"

// Explanation says what would become of a tool call, as far as that is known without calling anything.
type Explanation struct {
	// Subject, Issuer and Scopes are the caller's, with the scopes of the grants.
	Subject string   `json:"subject"`
	Issuer  string   `json:"issuer"`
	Scopes  []string `json:"scopes"`
	// Tool and Backend are empty if there is no such tool.
	Tool    string `json:"tool"`
	Backend string `json:"backend"`
	Steps   []Step `json:"steps"`
	// Refusal is what the client would be told. It is empty if the call would go on, with Arguments.
	Refusal   string         `json:"refusal,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}

// Step is a part of a policy that the call would meet.
type Step struct {
	Policy string `json:"policy"`
	// Step and Decision are as in the audit log. Decision is empty where a guard or a person would decide.
	Step     string `json:"step"`
	Decision string `json:"decision,omitzero"`
	// Detail is the rule, the arguments that are set, or the guard's tool.
	Detail string `json:"detail,omitzero"`
}
