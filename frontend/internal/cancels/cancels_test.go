package cancels

import (
	"context"
	"encoding/binary"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
)

// request serves as both a listener with the id "listen:0" and its cancellation.
func request() *call.Call {
	id := jsontext.Value(`"listen:0"`)
	return &call.Call{
		Sender:  call.Sender{Caller: &auth.Caller{}, Address: "192.0.2.1", Header: http.Header{}},
		Message: &wire.Message{ID: id, Params: wire.Params{RequestID: id}},
	}
}

// onThreeReplicas runs tables on one hub, with a fake clock. They are halfway through a rotation of secrets.
func onThreeReplicas(t *testing.T, test func(t *testing.T, hub *subscribe.Hub, tables []*Table)) {
	synctest.Test(t, func(t *testing.T) {
		hub := subscribe.NewHub(subscribe.NewMemoryBus())
		go func() { _ = hub.Run(t.Context()) }()
		old, next := strings.Repeat("o", 32), strings.Repeat("n", 32)
		var tables []*Table
		for _, secrets := range [][]string{{old, next}, {next, old}, {old, next}} {
			keys, err := seal.NewKeys(secrets)
			if err != nil {
				t.Fatal(err)
			}
			table := New(Options{Hub: hub, Keys: keys, Fleet: true})
			go func() { _ = table.Run(t.Context()) }()
			tables = append(tables, table)
		}
		synctest.Wait()
		test(t, hub, tables)
	})
}

func wantEnded(listener context.Context, t *testing.T, want bool, when string) {
	t.Helper()
	time.Sleep(2 * claimWait)
	if ended := listener.Err() != nil; ended != want {
		t.Fatalf("%s: the listener has ended: %v, want %v", when, ended, want)
	}
}

func TestListenerIsEndedOnlyOnceItsTwinIsLongGone(t *testing.T) {
	for placing := range 3 * 3 {
		twinAt, cancelAt := placing/3, placing%3
		onThreeReplicas(t, func(t *testing.T, _ *subscribe.Hub, tables []*Table) {
			t.Logf("the twin is on replica %d, and replica %d gets the cancellations", twinAt, cancelAt)
			listener, _ := tables[0].TrackListener(t.Context(), request())
			twin, closeTwin := tables[twinAt].TrackListener(t.Context(), request())
			time.Sleep(time.Hour)
			tables[cancelAt].Cancel(t.Context(), request(), "")
			wantEnded(listener, t, false, "beside an open twin")
			wantEnded(twin, t, false, "as the twin")

			time.Sleep(time.Hour)
			closeTwin()
			time.Sleep(generationSpan - time.Millisecond)
			tables[cancelAt].Cancel(t.Context(), request(), "")
			wantEnded(listener, t, false, "just after the twin closed")

			time.Sleep(2 * generationSpan)
			tables[cancelAt].Cancel(t.Context(), request(), "")
			wantEnded(listener, t, true, "long after the twin closed")
		})
	}
}

func TestGapThatMayHaveSwallowedAClaimSavesTheListener(t *testing.T) {
	onThreeReplicas(t, func(t *testing.T, hub *subscribe.Hub, tables []*Table) {
		listener, _ := tables[0].TrackListener(t.Context(), request())
		tables[1].Cancel(t.Context(), request(), "")
		time.Sleep(claimWait / 2)
		hub.Deliver(subscribe.Message{Topic: topic.Claims, Gap: true})
		wantEnded(listener, t, false, "after a gap")

		time.Sleep(gapDoubt)
		tables[1].Cancel(t.Context(), request(), "")
		wantEnded(listener, t, true, "long after a gap")
	})
}

func TestUnreadableMessagesAreIgnored(t *testing.T) {
	onThreeReplicas(t, func(t *testing.T, hub *subscribe.Hub, tables []*Table) {
		listener, _ := tables[0].TrackListener(t.Context(), request())
		mark := message{tables[0].id, tables[0].options.Keys.Digests(digestParts(request(), "", request().ID)...)}
		for _, data := range [][]byte{nil, {claimsVersion}, mark.encode(claimsVersion, kindMark)[:40], mark.encode(claimsVersion+1, kindMark)} {
			hub.Deliver(subscribe.Message{Topic: topic.Cancel, Data: data})
			hub.Deliver(subscribe.Message{Topic: topic.Claims, Data: data})
		}
		wantEnded(listener, t, false, "after messages that cannot be read")
	})
}

func TestFullMemoryOfDigestsErrsTowardsKeepingListeners(t *testing.T) {
	var r recent
	now, stranger := time.Now(), seal.Digest{31: 1}
	for i := range uint64(3 * generationSize) {
		var digest seal.Digest
		binary.BigEndian.PutUint64(digest[:], i)
		if r.add(digest, now); len(r.current.digests) > generationSize {
			t.Fatalf("%d digests are kept", len(r.current.digests))
		}
	}
	if !r.has(stranger, now.Add(generationSpan)) || r.has(stranger, now.Add(2*generationSpan)) {
		t.Error("an overflow must stand for every digest, and for no longer than a digest is kept")
	}
}
