package raw

import (
	"context"

	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Condition is what an adapter's manifest tells operators of the adapter as a whole.
type Condition struct {
	// Outage, if set, says why the adapter is not healthy.
	Outage string
	// Notice, if set, is shown among the omissions, and leaves the health alone.
	Notice string
}

// omissions has the outage too, since a frontend of an earlier release shows it nowhere else.
func (c Condition) omissions(backend string) (omissions []*pb.Omission) {
	for _, reason := range []string{c.Outage, c.Notice} {
		if reason != "" {
			omissions = append(omissions, &pb.Omission{Name: backend, Reason: ValidText(reason)})
		}
	}
	return omissions
}

// SetCondition replaces the backend's condition.
func (b *Backend) SetCondition(condition Condition) { b.change(func() { b.condition = condition }) }

// AwaitOffers says that the backend does not know yet what it offers. Until
// [Backend.Replace], it takes over what a frontend knows of its other instances.
func (b *Backend) AwaitOffers() { b.change(func() { b.lacksOffers = true }) }

// borrow lists the entries of another instance's manifest, unless the backend has
// got offers meanwhile. It refuses their calls, which frontends then take to another instance.
func (b *Backend) borrow(lent *pb.Manifest) {
	why := "the service behind " + b.name + " has not been read yet"
	read := refusing[*pb.ReadResourceRequest, *pb.ResourceResult](why)
	complete := refusing[*pb.CompleteRequest, *pb.CompleteResponse](why)
	var offers []Offer
	for _, tool := range lent.GetTools() {
		offers = append(offers, Tool{Declared: tool, Call: refusing[*pb.CallToolRequest, *pb.ToolResult](why), ReadApp: read, DefersTask: tool.GetTask() != 0})
	}
	for _, prompt := range lent.GetPrompts() {
		offers = append(offers, Prompt{prompt, refusing[*pb.GetPromptRequest, *pb.PromptResult](why), complete})
	}
	for _, resource := range lent.GetResources() {
		offers = append(offers, Resource{resource, read})
	}
	for _, template := range lent.GetResourceTemplates() {
		offers = append(offers, Template{template, read, complete})
	}
	for _, prefix := range lent.GetUriPrefixes() {
		offers = append(offers, Prefix{prefix, read, refusing[*pb.ListResourcesRequest, *pb.ResourcePage](why)})
	}
	valid, omitted := sift(offers, nil)
	b.change(func() {
		if b.lacksOffers {
			b.offers, b.skipped, b.lacksOffers = valid, omitted, false
			b.traits = Traits{Instructions: lent.GetInstructions(), CallerAffinity: lent.GetCallerAffinity()}
		}
	})
}

func refusing[Request, Result any](why string) func(context.Context, Request) (Result, error) {
	return func(context.Context, Request) (none Result, _ error) {
		return none, Refuse(pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, why)
	}
}

// showRemarks makes each list of remarks all that the manifest has, until ctx ends.
func (b *Backend) showRemarks(ctx context.Context, lists <-chan []hosting.Remark) {
	for {
		select {
		case <-ctx.Done():
			return
		case remarks := <-lists:
			var omissions []*pb.Omission
			for _, remark := range remarks {
				omissions = append(omissions, &pb.Omission{Name: remark.Subject, Reason: remark.Text})
			}
			b.Replace(nil, omissions, Traits{})
		}
	}
}
