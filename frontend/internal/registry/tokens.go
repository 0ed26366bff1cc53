package registry

import (
	"context"
	"crypto/sha256"

	grpcauth "github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/glob"
)

// TokenHash is the SHA-256 of a registry token.
type TokenHash = [sha256.Size]byte

// Tokens maps each registry token to the patterns of the backends that it
// covers. If it is nil, any backend may register.
type Tokens map[TokenHash][]string

func (t Tokens) cover(token TokenHash, backend string) bool {
	return t == nil || glob.Any(t[token], backend)
}

// authorize checks the token of an RPC that speaks for a backend.
func (r *Registry) authorize(ctx context.Context, backend string) (TokenHash, error) {
	text, _ := grpcauth.AuthFromMD(ctx, "bearer") // No token is an unknown one.
	token := sha256.Sum256([]byte(text))
	r.mu.Lock()
	tokens := r.tokens
	r.mu.Unlock()
	if tokens.cover(token, backend) {
		return token, nil
	}
	if _, known := tokens[token]; known {
		return token, status.Errorf(codes.PermissionDenied, "the registry token does not cover the backend %q (registry_tokens)", backend)
	}
	return token, status.Error(codes.Unauthenticated, "the registry token is missing or unknown (registry_tokens)")
}
