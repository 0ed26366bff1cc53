package legacy

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// storeTest calls a store with a lifetime of an hour, and fails its test at any error.
type storeTest struct {
	*testing.T
	store Store
}

func alwaysUp() bool { return true }

// onEachStore runs a test in memory, and on a Redis that allows only the commands of docs/fleet.md.
func onEachStore(t *testing.T, test func(storeTest)) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) { test(storeTest{t, NewStore(nil, "", nil)}) })
	t.Run("redis", func(t *testing.T) {
		_, store := startRedisStore(t)
		test(storeTest{t, store})
	})
}

func startRedisStore(t *testing.T) (*testenv.Redis, Store) {
	user := regexp.MustCompile(`(?m)^user mcpfront .*`).FindString(testenv.ReadFile(t, testenv.Path(t, "docs/fleet.md")))
	server := testenv.StartRedis(t, user)
	return server, NewStore(testenv.OpenRedis(t, "redis://mcpfront:PASSWORD@"+server.Address), "mcpfront", alwaysUp)
}

func (t storeTest) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t storeTest) set(id, name, value string) {
	t.Helper()
	t.check(t.store.set(t.Context(), id, time.Hour, name, value))
}

func (t storeTest) attach(id string, known state, replace bool) {
	t.Helper()
	t.check(t.store.attach(t.Context(), id, time.Hour, known, replace))
}

// retire gives a session a log level, and counts it for that many minutes against a limit of two.
func (t storeTest) retire(owner, id string, minutes int) {
	t.Helper()
	t.set(id, levelField, "debug")
	t.check(t.store.retire(t.Context(), owner, id, time.Now().Add(time.Duration(minutes)*time.Minute), time.Hour, 2))
}

func (t storeTest) load(id string, names ...string) state {
	t.Helper()
	fields, err := t.store.load(t.Context(), id, names...)
	t.check(err)
	return fields
}

func (t storeTest) wantState(id string, want state, names ...string) {
	t.Helper()
	if diff := cmp.Diff(want, t.load(id, names...)); diff != "" {
		t.Errorf("the state of %s (-want +got):\n%s", id, diff)
	}
}

// wantKept checks which of the sessions, whose ids are single letters, still have a state.
func (t storeTest) wantKept(among, want string) {
	t.Helper()
	var kept strings.Builder
	for _, id := range among {
		if len(t.load(string(id))) > 0 {
			kept.WriteRune(id)
		}
	}
	if kept.String() != want {
		t.Errorf("of %q the store keeps %q, want %q", among, kept.String(), want)
	}
}

func TestStoreKeepsEachSessionsFields(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.wantState("a", state{})
		t.set("a", levelField, "debug")
		t.set("a", levelField, "error")
		t.set("a", closedField, "1")
		t.load("a")[levelField] = "changed by a reader"
		t.wantState("a", state{"level": "error", "closed": "1"})
		t.wantState("a", state{"level": "error"}, streamField, levelField)
		t.wantState("b", state{}, levelField)
	})
}

func TestStoreHoldsTheLimitOfURIsUnderConcurrency(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.attach("a", state{streamField: "s", levelField: "debug"}, true)
		subscribe := func(uri string) error { return t.store.subscribe(t.Context(), "a", time.Hour, uri, 2) }
		var accepted atomic.Int32
		var running sync.WaitGroup
		for i := range 20 {
			running.Go(func() {
				if err := subscribe(fmt.Sprint(i)); err == nil {
					accepted.Add(1)
				} else if !errors.Is(err, errTooManyURIs) {
					t.Error(err)
				}
			})
		}
		running.Wait()
		uris := t.load("a").filter().URIs
		if accepted.Load() != 2 || len(uris) != 2 {
			t.Fatalf("%d were accepted, and %q stored", accepted.Load(), uris)
		}
		t.check(subscribe(uris[0]))
		t.check(t.store.unsubscribe(t.Context(), "a", time.Hour, uris[0], 2))
		t.check(subscribe("new"))
		t.wantState("a", state{"stream": "s", "level": "debug", "sub:new": "1", "sub:" + uris[1]: "1"})
	})
}

func TestStorePutsBackOnlyWhatWasNotChangedSince(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.set("a", levelField, "error")
		for _, uri := range []string{"dropped", "back"} {
			t.check(t.store.unsubscribe(t.Context(), "a", time.Hour, uri, 5))
		}
		t.check(t.store.subscribe(t.Context(), "a", time.Hour, "back", 5))
		t.attach("a", state{"stream": "s", "hello": "{}", "level": "debug", "sub:kept": "1", "sub:dropped": "1", "sub:back": "1"}, false)
		t.wantState("a", state{"stream": "s", "hello": "{}", "level": "error", "sub:kept": "1", "sub:back": "1"})
	})
}

func TestStoreLetsOnlyANewStreamReplaceAnother(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.attach("a", state{streamField: "old"}, true)
		t.attach("a", state{streamField: "new"}, true)
		t.attach("a", state{streamField: "old", "sub:stale": "1"}, false)
		t.wantState("a", state{"stream": "new"})
	})
}

func TestStreamThatClosesLateDoesNotReopenItsSuccessor(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.attach("a", state{streamField: "old"}, true)
		t.attach("a", state{streamField: "new"}, true)
		t.check(t.store.detach(t.Context(), "a", time.Minute, "new"))
		t.check(t.store.detach(t.Context(), "a", time.Minute, "old"))
		t.wantState("a", state{streamField: "new", endedField: "new"})
	})
}

func TestStoreNotesABoundedNumberOfUnsubscriptions(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		for _, uri := range []string{"x", "y", "z"} {
			t.check(t.store.unsubscribe(t.Context(), "a", time.Hour, uri, 2))
		}
		t.wantState("a", state{"unsub:x": "1", "unsub:y": "1"})
	})
}

func TestStoreForgetsAnOwnersIdleSessionThatExpiresFirst(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.retire("bob", "z", 1)
		t.retire("alice", "a", 10)
		t.retire("alice", "b", 11)
		t.retire("alice", "a", 12)
		t.wantKept("abz", "abz")
		t.retire("alice", "c", 2)
		t.wantKept("abcz", "acz")
		t.retire("alice", "d", 13)
		t.wantKept("abcdz", "adz")
	})
}

func TestStoreForgetsNoSessionThatHasOpenedAStreamSince(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		for i, id := range []string{"a", "b", "c"} {
			t.retire("alice", id, 1+i)
			t.attach(id, state{streamField: "s"}, true)
		}
		t.set("b", endedField, "s")
		t.set("c", closedField, "1")
		t.retire("alice", "d", 10)
		t.retire("alice", "e", 11)
		t.wantKept("abcde", "ade")
	})
}

func TestStoreRenewsOnlyAStateThatExists(t *testing.T) {
	onEachStore(t, func(t storeTest) {
		t.check(t.store.renew(t.Context(), "a", time.Hour))
		t.wantKept("a", "")
		t.set("a", levelField, "debug")
		t.check(t.store.renew(t.Context(), "a", time.Minute))
		t.wantKept("a", "a")
		t.check(t.store.renew(t.Context(), "a", 0))
		t.wantKept("a", "")
	})
}

func TestMemoryStoreKeepsNothingOfADroppedSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newMemoryStore(2)
		test := storeTest{t, store}
		for _, id := range []string{"a", "b", "c"} {
			test.retire("owner of "+id, id, 60)
		}
		test.wantKept("abc", "bc")
		time.Sleep(time.Hour)
		if test.wantKept("abc", ""); len(store.retired) > 0 {
			t.Errorf("the store still counts %v", store.retired)
		}
	})
}

func TestEachKeyInRedisExpires(t *testing.T) {
	t.Parallel()
	server, store := startRedisStore(t)
	test := storeTest{t, store}
	test.retire("alice", "a", 1)
	test.attach("b", state{streamField: "s"}, true)
	test.check(store.subscribe(t.Context(), "c", time.Hour, "x", 1))
	test.check(store.unsubscribe(t.Context(), "d", time.Hour, "x", 1))
	keys := server.Client.Keys(t.Context(), "mcpfront:v1:*").Val()
	if len(keys) != 5 {
		t.Errorf("the keys are %q, want four sessions and one owner", keys)
	}
	for _, key := range keys {
		if left := server.Client.PTTL(t.Context(), key).Val(); left <= 0 || left > time.Hour || strings.Contains(key, "alice") {
			t.Errorf("%s expires in %v", key, left)
		}
	}
}

func TestRedisStoreShrinksToALoweredLimit(t *testing.T) {
	t.Parallel()
	_, store := startRedisStore(t)
	test := storeTest{t, store}
	for _, id := range []string{"a", "b", "c", "d"} {
		test.set(id, closedField, "1")
		test.check(store.retire(t.Context(), "alice", id, time.Now(), time.Hour, 4))
	}
	test.retire("alice", "e", 1)
	test.retire("alice", "f", 2)
	test.wantKept("abcdef", "ef")
}

func TestRedisStoreReadsNothingButStillWritesWhileRedisSeemsDown(t *testing.T) {
	t.Parallel()
	store := NewStore(testenv.StartRedis(t).Client, "mcpfront", func() bool { return false })
	storeTest{t, store}.set("a", levelField, "debug")
	if _, err := store.load(t.Context(), "a"); !errors.Is(err, errRedisDown) {
		t.Errorf("the error is %v", err)
	}
}
