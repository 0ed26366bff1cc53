package registry_test

import (
	"context"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestInstanceThatLeavesWhileItsManifestCompilesIsNeverListed(t *testing.T) {
	t.Parallel()
	for name, elsewhere := range map[string]bool{"through the same replica": false, "through another": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, a, b := startPair(t)
			ghost, compiling := startInstance(t, "ghost", "ghost"), a.compiling.hold(t)
			registered := ghost.registerLater(t.Context(), a)
			finish := compiling()
			if elsewhere {
				ghost.deregister(b)
			} else {
				ghost.deregister(a)
			}
			finish()

			if fronttest.Receive(t, registered) == nil {
				t.Error("the registration was accepted")
			}
			catchUp(t, a, b)
			a.wantTools("witness")
			b.wantTools("witness")
			fronttest.Lacks(t, a.log.String()+b.log.String(), `"instance joined","backend":"ghost"`)
		})
	}
}

func TestInstanceThatIsKilledWhileItsManifestCompilesIsNeverListed(t *testing.T) {
	t.Parallel()
	_, a, b := startPair(t)
	ghost, compiling := startInstance(t, "ghost", "ghost"), a.compiling.hold(t)
	ctx, hangUp := context.WithCancel(t.Context())
	registered := ghost.registerLater(ctx, a)
	finish := compiling()
	ghost.server.Stop()
	hangUp()
	if fronttest.Receive(t, registered) == nil {
		t.Fatal("the registration was answered before its manifest was compiled")
	}
	// This request follows the cancellation on the same connection, so the replica has seen that.
	startInstance(t, "other", "other").deregister(a)
	finish()

	a.log.Wait("the instance stopped before its registration was done")
	catchUp(t, a, b)
	a.wantTools("witness")
	b.wantTools("witness")
}

func TestLateAnswerToAProbeBringsNoOldManifestBack(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	a := startReady(t, redis)
	i := startInstance(t, "shop", "old")
	fronttest.Check(t, i.register(a))
	// The instance does not renew, so it is probed when its lease lapses.
	probed := i.answering.hold(t)
	sendOldAnswer := probed()
	i.offer("new")
	fronttest.Check(t, i.register(a))
	a.wantTools("new")

	askedAgain := i.answering.hold(t)
	sendOldAnswer()
	// The replica cannot tell which of the two answers is the newer. It keeps what it has, and asks.
	sendNewAnswer := askedAgain()
	a.wantTools("new")
	sendNewAnswer()
	startReady(t, redis).WaitTools("new")
}

func TestRenewalThatLandsAfterDeregisterIsRefused(t *testing.T) {
	t.Parallel()
	_, a, b := startPair(t)
	i := startInstance(t, "shop", "sell")
	fronttest.Check(t, i.register(a))
	b.WaitTools("sell")
	i.deregister(a)

	// The second replica may not have heard yet, and then takes the renewal for an ordinary one.
	_ = i.register(b)
	if i.register(a) == nil {
		t.Error("the replica that took the deregistration accepted the renewal")
	}
	catchUp(t, a, b)
	a.wantTools("witness")
	b.wantTools("witness")

	successor := startInstance(t, "shop", "sell")
	successor.id.Id = i.id.GetId()
	fronttest.Check(t, successor.register(b))
	a.WaitTools("sell", "witness")
}
