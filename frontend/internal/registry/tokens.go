package registry

import (
	"context"
	"crypto/sha256"

	grpcauth "github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/frontend/internal/settings"
)

// authorize checks the token of an RPC that speaks for a backend.
func (r *Registry) authorize(ctx context.Context, backend string) (settings.TokenHash, error) {
	text, _ := grpcauth.AuthFromMD(ctx, "bearer") // No token is an unknown one.
	token := sha256.Sum256([]byte(text))
	tokens := r.options.Live.Current().RegistryTokens
	if tokens.Cover(token, backend) {
		return token, nil
	}
	if _, known := tokens[token]; known {
		return token, status.Errorf(codes.PermissionDenied, "the registry token does not cover the backend %q (registry_tokens)", backend)
	}
	return token, status.Error(codes.Unauthenticated, "the registry token is missing or unknown (registry_tokens)")
}
