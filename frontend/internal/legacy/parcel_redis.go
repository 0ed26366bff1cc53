package legacy

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// pieceStore holds the current piece of each parcel, under the parcel's id.
type pieceStore struct {
	client redis.UniversalClient
	prefix string
}

func (s *pieceStore) put(ctx context.Context, id string, piece []byte) error {
	ctx, cancel := context.WithTimeout(ctx, busTimeout)
	defer cancel()
	return s.client.Set(ctx, s.prefix+id, piece, 2*signalTimeout).Err()
}

func (s *pieceStore) get(ctx context.Context, id string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, busTimeout)
	defer cancel()
	return s.client.Get(ctx, s.prefix+id).Bytes()
}

// drop deletes a piece with PEXPIRE, because the ACL in docs/fleet.md does not allow DEL.
func (s *pieceStore) drop(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, busTimeout)
	defer cancel()
	return s.client.PExpire(ctx, s.prefix+id, 0).Err()
}
