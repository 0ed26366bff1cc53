package membership_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	. "github.com/mcpfront/mcpfront/frontend/internal/membership" //nolint:revive // The tests speak of little else.
)

var shop = Instance{Key: Key{Backend: "shop", ID: "a"}, Secret: "first", Address: "shop:1", Digest: "1"}

// join registers an instance that answers at once.
func join(table *Table, instance Instance) error {
	q, renewed, err := table.Register(instance)
	if err != nil || renewed {
		return err
	}
	source := catalog.Source{Backend: instance.Backend, Digest: instance.Digest, Age: catalog.Age{Created: 1}}
	return table.Answered(q, &Manifest{Source: source}, false)
}

// withShop runs a test on a table without Redis, which shop has just joined.
func withShop(t *testing.T, test func(*testing.T, *Table)) {
	synctest.Test(t, func(t *testing.T) {
		table := New(timing)
		wantError(t, join(table, shop), nil)
		table.TakeChanges()
		test(t, table)
	})
}

// wantStates lets time pass without an answer to any probe, and checks the states that are entered meanwhile.
func wantStates(t *testing.T, table *Table, span time.Duration, want ...State) {
	t.Helper()
	for range span / tick {
		time.Sleep(tick)
		probes, _ := table.Due()
		for _, q := range probes {
			table.Unanswered(q)
		}
	}
	var got []State
	for _, move := range table.TakeChanges().Moves {
		got = append(got, move.To)
	}
	if !slices.Equal(got, want) {
		t.Errorf("in %v it entered the states %v, want %v", span, got, want)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func TestCrashedInstanceStaysListedForItsLeaseAndGrace(t *testing.T) {
	withShop(t, func(t *testing.T, table *Table) {
		wantStates(t, table, lease-tick)
		wantStates(t, table, tick, Suspect, Lapsed)
		wantStates(t, table, crashGrace)
		if len(table.Listed()) != 1 {
			t.Error("it is withdrawn within its grace")
		}
		wantStates(t, table, tick, Absent)
		if len(table.Listed()) != 0 || table.Manifest(shop.ManifestKey()) != nil {
			t.Error("its manifest outlives it")
		}
	})
}

func TestLateOutcomeOfARenewalDoesNotVouchForALeaseThatRedisHasLost(t *testing.T) {
	withShop(t, func(t *testing.T, table *Table) {
		renewal, _, err := table.Register(shop)
		wantError(t, err, nil)
		table.Read(&Reading{Full: true})
		table.Renewed(renewal, true, catalog.Age{})
		wantStates(t, table, lease-tick)
		table.Read(&Reading{})
		wantStates(t, table, tick, Suspect, Lapsed)
	})
}

func TestLapsedManifestGivesWayToAnInstanceThatAnswers(t *testing.T) {
	withShop(t, func(t *testing.T, table *Table) {
		wantStates(t, table, lease, Suspect, Lapsed)
		next := shop
		next.ID, next.Digest = "b", "2"
		wantError(t, join(table, next), nil)
		if listed := table.Listed(); len(listed) != 1 || listed[0].Digest != "2" {
			t.Errorf("the table lists %v", listed)
		}
		wantError(t, join(table, shop), nil)
		if listed := table.Listed(); len(listed) != 2 {
			t.Errorf("after the first has renewed, the table lists %v", listed)
		}
	})
}

func TestInstanceThatLeftMayNotifyForTwoMinutesAndRegisterAfterALease(t *testing.T) {
	withShop(t, func(t *testing.T, table *Table) {
		_, err := table.Deregister(shop)
		wantError(t, err, nil)
		wantStates(t, table, lease-tick, Left)
		wantError(t, join(table, shop), ErrLeft)
		wantStates(t, table, 2*time.Minute-lease, Gone)
		_, err = table.Standing(shop)
		wantError(t, err, nil)
		_, _, err = table.Register(shop)
		wantError(t, err, nil)
		wantStates(t, table, tick, Absent)
		_, err = table.Standing(shop)
		wantError(t, err, ErrUnknown)
	})
}

func TestAnotherSecretCannotActForAnInstance(t *testing.T) {
	withShop(t, func(t *testing.T, table *Table) {
		other := shop
		other.Secret, other.Address = "second", "other:1"
		wantError(t, join(table, other), ErrWrongSecret)
		_, err := table.Deregister(other)
		wantError(t, err, ErrWrongSecret)
		_, err = table.Standing(other)
		wantError(t, err, ErrWrongSecret)
		wantStates(t, table, tick)
	})
}

func TestDeregisteringGivesAStrangerNoRightToNotify(t *testing.T) {
	table := New(timing)
	_, err := table.Deregister(shop)
	wantError(t, err, nil)
	_, err = table.Standing(shop)
	wantError(t, err, ErrUnknown)
}

func TestInstanceThatMovesIsRoutedToItsNewAddress(t *testing.T) {
	withShop(t, func(t *testing.T, table *Table) {
		moved := shop
		moved.Address = "shop:2"
		wantError(t, join(table, moved), nil)
		if routed := slices.Collect(table.Routed()); !table.TakeChanges().Reroute || len(routed) != 1 || routed[0].Instance != moved {
			t.Errorf("the table routes to %v", routed)
		}
	})
}

func TestManifestsInsideOtherReplicasAreKnownButNotListed(t *testing.T) {
	table := New(timing)
	inside := func(id, digest string, created int64) Record {
		return Record{Instance: Instance{Key: Key{Backend: "shop", ID: id}, Secret: id, Digest: digest}, Created: created}
	}
	want := func(digests ...string) {
		t.Helper()
		var got []string
		for _, key := range table.Elsewhere("shop") {
			got = append(got, key.Digest)
		}
		if !slices.Equal(got, digests) {
			t.Errorf("the manifests elsewhere are %q, want %q", got, digests)
		}
	}
	own, old, twin, newer := inside("own", "own", 1), inside("a", "old", 2), inside("b", "old", 2), inside("c", "new", 3)
	wantError(t, join(table, own.Instance), nil)
	table.Read(&Reading{Full: true, Records: []Record{own, old, twin, newer}})
	want("new", "old")
	if listed := table.Listed(); len(listed) != 1 {
		t.Errorf("it lists %v, want only its own", listed)
	}
	table.Read(&Reading{Left: map[Key]time.Time{newer.Key: time.Now(), twin.Key: time.Now()}})
	want("old")
	table.Read(&Reading{Records: []Record{inside("a", "changed", 4)}})
	want("changed")
	table.Read(&Reading{Full: true})
	want()
}
