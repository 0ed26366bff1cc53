package source_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/hosting"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

func TestFirstLoadMayTakeAsLongAsReadinessWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func(ctx context.Context) (source.Offer, error) {
			select {
			case <-time.After(45 * time.Second):
			case <-ctx.Done():
			}
			return source.Offer{}, ctx.Err()
		}
		loads, ctx := 0, hosting.With(t.Context(), hosting.Link{LoadTimeout: time.Minute})
		err := source.Follow(ctx, 0, slow, func(source.Offer) { loads++ }, func(context.Context) error { return nil })
		if loads != 1 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%d loads, then %v; want one, and then a timeout", loads, err)
		}
	})
}

func TestOnlyA401ForTheAdaptersOwnCredentialCounts(t *testing.T) {
	for _, c := range []struct {
		fixed, forwarded string
		counts           bool
	}{
		{"X-Key", "", true},
		{"x-key", "X-Key", true},
		{"authorization", "X-Tenant", true},
		{"X-Key", "Authorization", false},
		{"X-Tenant", "Cookie", false},
	} {
		health, call := source.NewHealth(map[string]string{c.fixed: "a"}), &pb.Call{}
		if c.forwarded != "" {
			call.Headers = []*pb.Header{{Name: c.forwarded, Value: []byte("b")}}
		}
		if health.Answered(call, true); (health.Cause() != "") != c.counts {
			t.Errorf("%+v: the cause is %q", c, health.Cause())
		}
	}
}

func TestCallerWhoLeavesOutTheirOwnCredentialDoesNotCount(t *testing.T) {
	health := source.NewHealth(nil)
	health.Answered(&pb.Call{Headers: []*pb.Header{{Name: "X-Token", Value: []byte("b")}}}, false)
	if health.Answered(&pb.Call{}, true); health.Cause() != "" {
		t.Errorf("the cause is %q", health.Cause())
	}
}
