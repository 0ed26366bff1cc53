// Package catalog compiles manifests, and merges them into the immutable
// snapshot from which a frontend lists and routes.
package catalog

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Kind is a kind of offer.
type Kind uint8

// The kinds. Clients can list the offers of each but Prefix.
const (
	Tool Kind = iota
	Prompt
	Resource
	Template
	Prefix
	kinds
)

func (k Kind) String() string {
	return [kinds]string{"tool", "prompt", "resource", "template", "prefix"}[k]
}

// Offer is one compiled entry of a manifest.
type Offer struct {
	wire.Item
	Kind Kind
	// Declared is the name, URI or template that the backend knows.
	Declared string
	// Key is the one that clients see.
	Key string

	// Input and the five after it are a tool's. Input and Output compile their schema on first use, since
	// that takes many times the memory of its text, and most tools are never called. Output may be nil.
	Input  func() *schema.Schema
	Output func() (*schema.Schema, error)
	// timeout is zero unless the tool declares one.
	timeout    time.Duration
	Repeatable bool
	Route      bool
	Task       pb.TaskSupport
	// published compiles the published input schema on first use. It is nil unless
	// the tool has an enforced schema besides, and that one says nothing of the arguments.
	published func() *schema.Schema
	// Secrets are the folded names of the arguments, at any depth, that no record may show.
	Secrets []string
	// hints are those by which a [Selector] picks a tool.
	hints []string
	// Required are a prompt's required arguments.
	Required []string
	// listed says that the backend lists a prefix's resources when it is asked.
	listed bool
	// AppSettings are those that a ui:// resource or template declares for its contents.
	AppSettings jsontext.Value

	// title, formerNames, appName and ui are a tool's. Like Key, the former names have the operator's prefix.
	title       string
	formerNames []string
	appName     string
	ui          mcpapps.Tool

	// hash is equal for equal declarations.
	hash [sha256.Size]byte
	// edited is the checksum of JSON if a policy has changed that, and otherwise zero.
	edited uint64
	scopes []string
	// claim is the same for offers that cannot have different owners.
	claim string
	// literal starts every URI of a template or prefix.
	literal  string
	template *uritemplate.Template
	report   status.Offer
}

// Manifest is a compiled manifest.
type Manifest struct {
	offers []*Offer
	// invalid holds the entries that the frontend leaves out, and skipped those that the backend left out.
	invalid []invalidOffer
	skipped []status.Omission
	timeout time.Duration
	// callerAffinity says that its instances keep state for each caller.
	callerAffinity bool
	// keepsAddedHeaders says that its instances let nothing replace a header that the frontend adds.
	keepsAddedHeaders bool
	// instructionsCut says that the backend declared more than instructions holds.
	instructions    string
	instructionsCut bool
	// index is built when an endpoint first searches the manifest.
	index *toolIndex
}

// Size counts a manifest's entries.
func Size(m *pb.Manifest) int {
	return len(m.GetTools()) + len(m.GetPrompts()) + len(m.GetResources()) + len(m.GetResourceTemplates()) + len(m.GetUriPrefixes())
}

// Compile compiles a manifest, leaving out the entries that are invalid. It
// takes unchanged entries over from the backend's other manifests. It checks each
// tool's schemas, but keeps only their text until [Offer.Input] or [Offer.Output] is called.
func Compile(declared *pb.Manifest, others []Source) *Manifest {
	c := compiler{
		manifest: &Manifest{
			timeout: declared.GetTimeout().AsDuration(), callerAffinity: declared.GetCallerAffinity(), keepsAddedHeaders: declared.GetKeepsAddedHeaders(),
			index: &toolIndex{},
		},
		compiled: map[[sha256.Size]byte]*Offer{},
		seen:     map[string]bool{},
	}
	c.manifest.instructions, c.manifest.instructionsCut = cutInstructions(declared.GetInstructions())
	for _, other := range others {
		for _, offer := range other.Manifest.offers {
			c.compiled[offer.hash] = offer
		}
	}
	compileAll(&c, Tool, declared.GetTools(), (*pb.Tool).GetName, compileTool)
	compileAll(&c, Prompt, declared.GetPrompts(), (*pb.Prompt).GetName, compilePrompt)
	compileAll(&c, Resource, declared.GetResources(), (*pb.Resource).GetUri, compileResource)
	compileAll(&c, Template, declared.GetResourceTemplates(), (*pb.ResourceTemplate).GetUriTemplate, compileTemplate)
	compileAll(&c, Prefix, declared.GetUriPrefixes(), (*pb.UriPrefix).GetPrefix, compilePrefix)
	for _, skipped := range declared.GetSkipped() {
		c.manifest.skipped = append(c.manifest.skipped, status.Omission{Name: skipped.GetName(), Reason: skipped.GetReason()})
	}
	return c.manifest
}

// Described returns the schema that says most of a tool's arguments. That is the published one if the backend checks them itself.
func (o *Offer) Described() *schema.Schema {
	if o.published == nil {
		return o.Input()
	}
	return o.published()
}

// Expand fills a template in. Values that are missing stay empty.
func (o *Offer) Expand(values map[string]string) string { return o.template.Expand(values) }

func (o *Offer) declaredClaim() string { return o.Kind.String() + " " + o.Declared }

type invalidOffer struct {
	*Offer
	cause error
}

// refused lists the invalid entries.
func (m *Manifest) refused() (list []status.Omission) {
	for _, offer := range m.invalid {
		list = append(list, status.Omission{Name: offer.Key, Reason: "invalid " + offer.Kind.String() + ": " + offer.cause.Error()})
	}
	return list
}

type compiler struct {
	manifest *Manifest
	compiled map[[sha256.Size]byte]*Offer
	seen     map[string]bool
}

type declaration interface {
	proto.Message
	GetScopes() []string
}

func compileAll[D declaration](c *compiler, kind Kind, all []D, name func(D) string, compile func(*Offer, D) error) {
	for _, declared := range all {
		offer := &Offer{Kind: kind, Declared: name(declared), Key: name(declared), scopes: declared.GetScopes()}
		offer.claim = offer.declaredClaim()
		encoded, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{byte(kind)}, declared)
		offer.hash = sha256.Sum256(encoded)
		if c.seen[offer.declaredClaim()] {
			err = errors.New("it is declared twice")
		} else if known := c.compiled[offer.hash]; known != nil {
			offer = known
		} else {
			err = cmp.Or(err, contract.CheckScopes(offer.scopes), compile(offer, declared))
		}
		if err != nil {
			c.manifest.invalid = append(c.manifest.invalid, invalidOffer{offer, err})
			continue
		}
		c.seen[offer.declaredClaim()] = true
		c.manifest.offers = append(c.manifest.offers, offer)
	}
}
