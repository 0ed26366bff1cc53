package parcel_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// openBothSides returns the two ends of a parcel, and the Redis that holds its pieces.
func openBothSides(t *testing.T) (redis *testenv.Redis, sender, receiver *parcel.Parcel) {
	keys, err := seal.NewKeys([]string{strings.Repeat("s", 32)})
	fronttest.Check(t, err)
	redis = testenv.StartRedis(t)
	post := &parcel.Post{Hub: subscribe.NewHub(subscribe.NewMemoryBus()), Keys: keys, Redis: redis.Client, Prefix: "mcpfront"}
	fronttest.Run(t, post.Hub.Run)
	sender, err = post.Open(t.Context(), "a", "owner")
	fronttest.Check(t, err)
	receiver, err = post.Open(t.Context(), "a", "owner")
	fronttest.Check(t, err)
	return redis, sender, receiver
}

func TestPieceIsSealedAndExpiresOrIsDropped(t *testing.T) {
	t.Parallel()
	const key = "mcpfront:v1:piece:a"
	redis, sender, receiver := openBothSides(t)
	sent := make(chan error, 1)
	go func() { sent <- sender.Send(t.Context(), []byte("private"), true, testenv.Patience) }()
	piece, last, err := receiver.Receive(t.Context(), testenv.Patience)
	fronttest.Check(t, errors.Join(err, fronttest.Receive(t, sent)))
	if string(piece) != "private" || !last {
		t.Errorf("the piece is %q, and last is %v", piece, last)
	}
	fronttest.Lacks(t, redis.Client.Get(t.Context(), key).Val(), "private")
	if left := redis.Client.PTTL(t.Context(), key).Val(); left <= 0 {
		t.Errorf("the piece expires in %v", left)
	}
	receiver.Close(t.Context(), nil)
	if keys := redis.Client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("Redis keeps %v", keys)
	}
}

func TestSenderLearnsThatTheReceiverGaveUp(t *testing.T) {
	t.Parallel()
	_, sender, receiver := openBothSides(t)
	receiver.Close(t.Context(), errors.New("no longer wanted"))
	sent := make(chan error, 1)
	go func() { sent <- sender.Send(t.Context(), nil, true, 2*testenv.Patience) }()
	if err := fronttest.Receive(t, sent); !errors.Is(err, parcel.ErrBroken) {
		t.Errorf("the sender got %v", err)
	}
}
