// Package assemble makes an adapter from a source and the user's options.
package assemble

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/internal/keeper"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/contract"
)

// Adapter checks the name and the options.
func Adapter(name string, options adapter.Options, service source.Source) (*adapter.Adapter, error) {
	backend, err := raw.New(name)
	if err != nil {
		return nil, err
	}
	if err := validate(options); err != nil {
		return nil, err
	}
	choices := source.Choices{
		Include: options.Include, Exclude: options.Exclude, ReadOnly: options.ReadOnly,
		Rename: options.Rename, Descriptions: options.Descriptions,
	}
	logger := cmp.Or(options.Logger, slog.Default()).With("backend", name)
	return (*adapter.Adapter)(keeper.New(backend, service, choices, logger)), nil
}

func validate(o adapter.Options) error {
	if o.Refresh < 0 {
		return errors.New("refresh cannot be negative")
	}
	if o.MaxMessageBytes < 0 {
		return errors.New("max_message_bytes cannot be negative")
	}
	if o.Include != nil && len(o.Include) == 0 {
		return errors.New("include is empty; leave it out to publish everything")
	}
	owners := map[string]string{}
	for _, old := range slices.Sorted(maps.Keys(o.Rename)) {
		name := o.Rename[old]
		if err := contract.CheckName(name, contract.MaxName); err != nil {
			return fmt.Errorf("rename: %q: %w", name, err)
		}
		if owner, taken := owners[name]; taken {
			return fmt.Errorf("rename: both %q and %q would be called %q", owner, old, name)
		}
		owners[name] = old
	}
	for name, value := range o.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("headers: %q is not a header's name", name)
		}
		// The value may be a secret.
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("headers: the value of %s has a line break or another control character", name)
		}
	}
	return nil
}
