package frontend

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/settings"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/setting"
)

// Reload takes over the Auth, RegistryTokens, Search, Views, RateLimits, Policies and Backends
// of a config. Listeners whose caller has lost access end. Only Auth.None turns
// authentication off. After an error nothing has changed.
func (f *Frontend) Reload(config Config) error {
	f.reloading.Lock()
	defer f.reloading.Unlock()
	f.stayClosed(&config)
	next, err := f.compile(config, f.live.Current().Door.Issuers)
	if err != nil {
		return err
	}
	if err := f.exposed.check(config); err != nil {
		return err
	}
	f.reloaded = config
	f.live.Configure(next)
	f.listens.Recheck()
	return nil
}

// compile checks the parts of a config that can change. inUse holds the issuers that tokens are checked with now, or nil.
func (f *Frontend) compile(config Config, inUse *auth.Issuers) (*settings.Settings, error) {
	s := &settings.Settings{Overlay: &catalog.Overlay{Selections: config.selections(), Search: config.Search.compile()}}
	var errs [8]error
	s.Door, errs[0] = f.compileDoor(config.Auth, inUse)
	s.Overlay.Rules, errs[1] = compileRules(config.Auth.Rules)
	s.Overlay.Views, errs[2] = compileViews(config.Views, f.site)
	s.Overlay.Backends, errs[3] = compileBackends(config.Backends)
	s.RegistryTokens, errs[4] = compileRegistryTokens(config.RegistryTokens)
	s.Rates, errs[5] = compileRates(config.RateLimits)
	s.Vouchers, errs[6] = f.compileVouchers(config.Backends)
	s.Overlay.Policies, errs[7] = compilePolicies(config.Policies)
	return s, errors.Join(errs[:]...)
}

func (s Selector) compile() catalog.Selector {
	compiled := catalog.Selector{Backends: s.Backends, Tools: s.Tools, Prompts: s.Prompts, Resources: s.Resources, Hints: s.Hints}
	if s.Only != nil {
		compiled.Only = new(s.Only.compile())
	}
	if s.Except != nil {
		compiled.Except = new(s.Except.compile())
	}
	return compiled
}

func (s *Search) compile() *catalog.Search {
	if s == nil {
		return nil
	}
	return &catalog.Search{Pinned: slices.Clone(s.Pinned)}
}

func (c *Config) selections() (all []catalog.Selection) {
	add := func(selector Selector, key string) {
		all = append(all, catalog.Selection{Key: key, Selector: selector.compile()})
	}
	addPinned := func(search *Search, key string) {
		if search != nil {
			add(Selector{Tools: search.Pinned}, key)
		}
	}
	addPinned(c.Search, "search.pinned")
	for i, rule := range c.Auth.Rules {
		add(rule.Selector, fmt.Sprintf("auth.rules[%d]", i))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Views)) {
		add(c.Views[name].Selector, "views."+name)
		addPinned(c.Views[name].Search, "views."+name+".search.pinned")
	}
	for i, limit := range c.RateLimits {
		add(limit.Selector, fmt.Sprintf("rate_limits[%d]", i))
	}
	for i, p := range c.Policies {
		add(p.Selector, fmt.Sprintf("policies[%d]", i))
	}
	return all
}

func compileRules(rules []Rule) (compiled []catalog.Rule, err error) {
	for i, rule := range rules {
		selector := rule.compile()
		if err = cmp.Or(contract.CheckScopes(rule.Scopes), selector.Check()); len(rule.Scopes) == 0 {
			err = errors.New("it names no scopes")
		} else if selector.IsEmpty() {
			err = catalog.ErrSelectsNothing
		}
		if err != nil {
			return nil, setting.Wrap(fmt.Sprintf("auth.rules[%d]", i), err)
		}
		compiled = append(compiled, catalog.Rule{Selector: selector, Scopes: rule.Scopes})
	}
	return compiled, nil
}

func compileViews(views map[string]View, site *auth.Site) (map[string]catalog.ViewSettings, error) {
	compiled := map[string]catalog.ViewSettings{}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		view := catalog.ViewSettings{Selector: views[name].compile(), Instructions: views[name].Instructions, Search: views[name].Search.compile()}
		err := cmp.Or(contract.CheckName(name, contract.MaxBackendName), view.Check())
		if at, _ := site.Locate(site.Path() + "/" + name); at.SSE || name == auth.MessageName || strings.Trim(name, ".") == "" {
			err = cmp.Or(err, errors.New("the name is reserved"))
		} else if view.IsEmpty() && view.Search == nil {
			err = catalog.ErrSelectsNothing
		}
		if err != nil {
			return nil, setting.WrapEntry("views", name, err)
		}
		compiled[name] = view
	}
	return compiled, nil
}

func compileBackends(backends map[string]BackendSettings) (map[string]catalog.BackendSettings, error) {
	compiled := map[string]catalog.BackendSettings{}
	for _, name := range slices.Sorted(maps.Keys(backends)) {
		backend := backends[name]
		settings := catalog.BackendSettings{Prefix: backend.Prefix, Timeout: backend.Timeout, Yields: backend.Yields, AddsHeaders: len(backend.CallerHeaders) > 0 || backend.Credentials != nil}
		err := cmp.Or(contract.CheckName(name, contract.MaxBackendName), fill(&settings.Timeout, "timeout", 0))
		if invalid := contract.CheckName(backend.Prefix, contract.MaxBackendName); invalid != nil && backend.Prefix != "" {
			err = fmt.Errorf("prefix: %w", invalid)
		}
		for _, header := range backend.ForwardHeaders {
			if !httpguts.ValidHeaderFieldName(header) {
				err = fmt.Errorf("forward_headers: %q is not a header's name", header)
			}
			settings.ForwardHeaders = append(settings.ForwardHeaders, http.CanonicalHeaderKey(header))
		}
		if err != nil {
			return nil, setting.WrapEntry("backends", name, err)
		}
		settings.ForwardHeaders = slices.Compact(slices.Sorted(slices.Values(settings.ForwardHeaders)))
		compiled[name] = settings
	}
	return compiled, nil
}

func compileRegistryTokens(tokens []RegistryToken) (compiled settings.RegistryTokens, err error) {
	if tokens != nil {
		compiled = settings.RegistryTokens{}
	}
	for i, token := range tokens {
		if err := checkToken(token.Token); err != nil {
			return nil, setting.Wrap(fmt.Sprintf("registry_tokens[%d]", i), err)
		}
		if len(token.Backends) == 0 {
			token.Backends = []string{"*"}
		}
		hash := sha256.Sum256([]byte(token.Token))
		compiled[hash] = append(compiled[hash], token.Backends...)
	}
	return compiled, nil
}

func compileRates(limits []RateLimit) (compiled []ratelimit.Limit, err error) {
	for i, rate := range limits {
		per := cmp.Or(rate.Per, "caller")
		limit := ratelimit.Limit{
			Selector: rate.compile(), PerCaller: per != "tool", PerTool: per != "caller",
			Calls: rate.Calls, Burst: rate.Burst, Every: rate.Every,
		}
		if err = cmp.Or(fill(&limit.Burst, "burst", rate.Calls), fill(&limit.Every, "every", time.Minute), limit.Check()); rate.Calls < 1 {
			err = errors.New("calls must be at least 1")
		} else if !slices.Contains([]string{"caller", "tool", "caller_and_tool"}, per) {
			err = fmt.Errorf("per is %q, and must be caller, tool or caller_and_tool", per)
		}
		if err != nil {
			return nil, setting.Wrap(fmt.Sprintf("rate_limits[%d]", i), err)
		}
		compiled = append(compiled, limit)
	}
	return compiled, nil
}
