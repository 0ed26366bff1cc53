package adapters

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
)

var errDown = errors.New("down")

// entries makes adapters from labels such as "a1": the name a, in its first version.
func entries(labels ...string) (adapters []config.Adapter) {
	for _, label := range labels {
		adapters = append(adapters, config.Adapter{Name: label[:1], Service: config.Service{GRPC: &grpcadapter.Config{Target: label}}})
	}
	return adapters
}

// scene is a table, and the members that it has started, by label.
type scene struct {
	*table
	t       *testing.T
	started map[string]*member
}

func newScene(t *testing.T, labels ...string) scene {
	s := scene{newTable(entries(labels...), true), t, map[string]*member{}}
	s.take()
	return s
}

// newServingScene has the one adapter a1, which serves its tools.
func newServingScene(t *testing.T) scene {
	s := newScene(t, "a1")
	s.loaded(s.started["a1"], nil)
	s.registered(s.started["a1"], nil)
	s.take()
	return s
}

func (s scene) take() (lines []string) {
	for _, order := range s.takeOrders() {
		label := order.member.Service.GRPC.Target
		s.started[label] = order.member
		_, cause, _ := strings.Cut(order.notice, ": ")
		lines = append(lines, strings.TrimSpace(fmt.Sprintln([]string{"read", "serve", "notice", "stop", "overlap"}[order.kind], label, cause)))
	}
	return lines
}

func (s scene) want(orders ...string) {
	s.t.Helper()
	if got := s.take(); !slices.Equal(got, orders) {
		s.t.Fatalf("the orders are %q, want %q", got, orders)
	}
}

func (s scene) wantJoined(want bool) {
	s.t.Helper()
	if s.allJoined() != want {
		s.t.Fatalf("it awaits %q", s.awaited)
	}
}

func TestFirstAdaptersJoinInOrderWithOrWithoutTools(t *testing.T) {
	s := newScene(t, "a1", "b1", "c1")
	s.loaded(s.started["b1"], errDown)
	s.want()
	s.loaded(s.started["a1"], nil)
	s.want("serve a1")
	s.registered(s.started["a1"], nil)
	s.want("serve b1")
	s.registered(s.started["b1"], errDown)
	s.want()
	s.timedOut(s.started["c1"])
	s.want("serve c1")
	s.wantJoined(false)
	s.registered(s.started["c1"], nil)
	s.wantJoined(true)
}

func TestReadinessFollowsAReloadDuringTheStart(t *testing.T) {
	s := newScene(t, "a1", "b1")
	s.update(entries("b2"))
	s.want("stop b1", "read b2", "stop a1")
	s.loaded(s.started["b1"], nil)
	s.want()
	s.loaded(s.started["b2"], nil)
	s.want("serve b2")
	s.wantJoined(false)
	s.registered(s.started["b2"], nil)
	s.wantJoined(true)
}

func TestReplacementNeedsItsToolsAndARegistration(t *testing.T) {
	s := newServingScene(t)
	s.update(entries("a2"))
	s.want("read a2")
	s.timedOut(s.started["a2"])
	s.want("notice a1 " + errStillReading.Error())
	s.loaded(s.started["a2"], errDown)
	s.loaded(s.started["a2"], errDown)
	s.update(entries("a2"))
	s.want("notice a1 down")
	s.loaded(s.started["a2"], nil)
	s.want("serve a2")
	s.registered(s.started["a2"], errors.New("no frontend"))
	s.want("notice a1 no frontend")
	s.registered(s.started["a2"], nil)
	s.want("overlap a1")
}

func TestChangeThatIsTakenBackLeavesTheOldAdapterAlone(t *testing.T) {
	s := newServingScene(t)
	s.update(entries("a2"))
	s.update(entries("a3"))
	s.want("read a2", "stop a2", "read a3")
	s.loaded(s.started["a3"], errDown)
	s.update(entries("a1"))
	s.want("notice a1 down", "stop a3", "notice a1")
}

func TestReplacementThatCannotBeServedIsTriedAtTheNextUpdate(t *testing.T) {
	s := newServingScene(t)
	s.update(entries("a2"))
	s.want("read a2")
	s.loaded(s.started["a2"], nil)
	s.ended(s.started["a2"], errors.New("port in use"))
	s.want("serve a2", "notice a1 port in use", "stop a2")
	s.update(entries("a2"))
	s.want("read a2")
	s.update(nil)
	s.want("stop a1", "stop a2")
}

func TestAdapterWithoutToolsIsReplacedByOneThatHasNoneEither(t *testing.T) {
	s := newScene(t, "a1")
	s.loaded(s.started["a1"], errDown)
	s.registered(s.started["a1"], nil)
	s.update(entries("a2"))
	s.want("serve a1", "read a2")
	s.loaded(s.started["a2"], errDown)
	s.registered(s.started["a2"], nil)
	s.want("serve a2", "overlap a1")
}

func TestAnAdapterWhoseAddressMayBeAnothersStopsBeforeItsSuccessorReads(t *testing.T) {
	s := newServingScene(t)
	moved := entries("a2")
	moved[0].Home = "elsewhere"
	s.update(moved)
	s.want("stop a1", "read a2")
}

func TestServicesThatMayClashJoinByAgeUntilPatienceEnds(t *testing.T) {
	s := newScene(t)
	services := entries("d1", "c1", "b1", "a1")
	for i, prefix := range []string{"api_", "other_", "api_", "a"} {
		services[i].Home, services[i].Created, services[i].Service.Tenancy.Prefix = "home", time.Unix(int64(i), 0), prefix
	}
	s.update(services)
	s.awaitServices()
	s.take()
	for _, label := range []string{"a1", "b1", "c1"} {
		s.loaded(s.started[label], nil)
	}
	s.want("serve c1")
	s.loaded(s.started["d1"], nil)
	s.want("serve d1")
	s.registered(s.started["d1"], nil)
	if s.want("serve b1"); s.allJoined() {
		t.Error("the Services are not awaited")
	}
	s.giveUpOnServices()
	if s.want("serve a1"); !s.allJoined() {
		t.Error("the Services are still awaited")
	}
}
