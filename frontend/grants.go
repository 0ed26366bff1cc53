package frontend

import (
	"errors"
	"fmt"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// Grant gives scopes to the callers for whom a condition holds.
type Grant struct {
	// When is a CEL expression over caller, such as "'sre' in caller.claims.groups".
	// It sees the scopes of other grants, whatever their order. One that fails grants nothing.
	When   string   `yaml:"when"`
	Scopes []string `yaml:"scopes"`
}

// compileGrants returns nil if there is no grant.
func (f *Frontend) compileGrants(config Auth) (*auth.Grants, error) {
	if len(config.Grants) == 0 {
		return nil, nil
	}
	if !config.enabled() {
		return nil, setting.Errorf("auth.grants", "needs tokens or issuers: without authentication no caller has any scope")
	}
	grants := &auth.Grants{Logger: f.config.Logger}
	for i, grant := range config.Grants {
		key := fmt.Sprintf("auth.grants[%d]", i)
		if err := grants.Add(grant.When, grant.Scopes); err != nil {
			return nil, setting.Wrap(key+".when", err)
		}
		if len(grant.Scopes) == 0 {
			return nil, setting.Wrap(key, errors.New("it names no scopes"))
		}
		if err := contract.CheckScopes(grant.Scopes); err != nil {
			return nil, setting.Wrap(key+".scopes", err)
		}
	}
	return grants, nil
}
