// Package settings holds the part of a config that a reload replaces.
package settings

import (
	"crypto/sha256"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/vouch"
	"github.com/mcpfront/mcpfront/internal/glob"
)

// Settings are never changed. A reload makes new ones, and they take effect
// together with the catalog that was built under them.
type Settings struct {
	Door           *auth.Door
	Overlay        *catalog.Overlay
	Rates          []ratelimit.Limit
	RegistryTokens RegistryTokens
	// Vouchers has the backends with caller_headers, forward_claims or credentials.
	Vouchers map[string]*vouch.Voucher
}

// TokenHash is the SHA-256 of a registry token.
type TokenHash = [sha256.Size]byte

// RegistryTokens maps each registry token to the patterns of the backends that
// it covers. If it is nil, any backend may register.
type RegistryTokens map[TokenHash][]string

// Cover reports whether a token may speak for a backend.
func (t RegistryTokens) Cover(token TokenHash, backend string) bool {
	return t == nil || glob.Any(t[token], backend)
}
