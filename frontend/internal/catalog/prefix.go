package catalog

import (
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// WithPrefix returns a compiled manifest with the operator's prefix before the
// names of its tools and prompts. A schema that either of the two manifests compiles serves both.
func (m *Manifest) WithPrefix(prefix string) *Manifest {
	if prefix == "" {
		return m
	}
	prefixed := *m
	prefixed.offers, prefixed.invalid, prefixed.index = nil, nil, &toolIndex{}
	for _, offer := range m.invalid {
		prefixed.invalid = append(prefixed.invalid, invalidOffer{offer.withPrefix(prefix), offer.cause})
	}
	for _, offer := range m.offers {
		if offer = offer.withPrefix(prefix); offer.Key != offer.Declared {
			if err := contract.CheckName(offer.Key, contract.MaxName); err != nil {
				prefixed.invalid = append(prefixed.invalid, invalidOffer{offer, err})
				continue
			}
			offer.JSON = wire.Prefixed(offer.JSON, prefix)
		}
		prefixed.offers = append(prefixed.offers, offer)
	}
	return &prefixed
}

// withPrefix returns a copy of a tool or prompt with a new key. Any other offer keeps its key, and is returned as it is.
func (o *Offer) withPrefix(prefix string) *Offer {
	if o.Kind != Tool && o.Kind != Prompt {
		return o
	}
	renamed := *o
	renamed.Key = prefix + o.Declared
	renamed.claim = o.Kind.String() + " " + renamed.Key
	renamed.formerNames = nil
	for _, name := range o.formerNames {
		renamed.formerNames = append(renamed.formerNames, prefix+name)
	}
	return &renamed
}
