package adapters

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
)

var errStillReading = errors.New("the service has not answered within ready_timeout")

// state is where a member stands. It only ever moves down this list, and may skip to retired.
type state uint8

const (
	// reading is a member that follows its service, and that no frontend knows of.
	reading state = iota
	// joining is one that has been told to register.
	joining
	// serving is one that a frontend lists.
	serving
	// retired is one that has been told to stop. What it reports no longer counts.
	retired
)

// member is one adapter of a name. A name has several while one replaces another.
type member struct {
	config.Adapter
	state state
	// first says that the set started with it.
	first bool
	// hasTools says that it has read its service at least once. Until then, cause says
	// why it has not, and is nil while its first attempt is under way and has time left.
	hasTools bool
	cause    error
	// notice is what it shows on the status page.
	notice string
}

// order is something that the table's owner must do to a member.
type order struct {
	kind   orderKind
	member *member
	notice string
}

type orderKind uint8

const (
	startReading orderKind = iota
	startServing
	showNotice
	stopNow
	// stopSoon is for a member whose successor serves.
	stopSoon
	// takeSecrets is for a member whose Service has got other secrets.
	takeSecrets
)

// table decides when each adapter joins and leaves. It does no I/O and takes no lock.
type table struct {
	// byName holds each name's members, the oldest first. Only the last one can be reading.
	byName map[string][]*member
	// awaited holds the names of the first adapters that have not registered yet, in the config's order.
	awaited []string
	// services likewise holds, by name, the Kubernetes Services that were found at the start.
	services map[string]*member
	inOrder  bool
	orders   []order
}

func newTable(first []config.Adapter, inOrder bool) *table {
	t := &table{byName: map[string][]*member{}, services: map[string]*member{}, inOrder: inOrder}
	for _, adapter := range first {
		t.add(adapter).first = true
		t.awaited = append(t.awaited, adapter.Name)
	}
	return t
}

func (t *table) allJoined() bool { return len(t.awaited)+len(t.services) == 0 }

// awaitServices makes [table.allJoined] wait for the Kubernetes Services that are still being read.
func (t *table) awaitServices() {
	for name := range t.byName {
		if m := t.last(name); m.Home != "" && m.state == reading {
			t.services[name] = m
		}
	}
}

// giveUpOnServices ends that wait, and lets those join that have waited for another.
func (t *table) giveUpOnServices() {
	waiting := slices.SortedFunc(maps.Values(t.services), byAge)
	clear(t.services)
	for _, m := range waiting {
		t.advance(t.last(m.Name))
	}
}

func byAge(a, b *member) int {
	return cmp.Or(a.Created.Compare(b.Created), strings.Compare(a.Name, b.Name))
}

// mayClash reports whether two Services' prefixes leave room for a name that both have.
func mayClash(a, b *member) bool {
	one, other := a.Service.Tenancy.Prefix, b.Service.Tenancy.Prefix
	return strings.HasPrefix(one, other) || strings.HasPrefix(other, one)
}

// waitsForOlder reports whether a Service must let another register first. Of two claims to a name, the earlier wins.
func (t *table) waitsForOlder(m *member) bool {
	if t.services[m.Name] == nil {
		return false
	}
	for _, other := range t.services {
		if byAge(other, m) < 0 && mayClash(other, m) {
			return true
		}
	}
	return false
}

// takeOrders returns the orders that have come up since the last call.
func (t *table) takeOrders() (orders []order) {
	orders, t.orders = t.orders, nil
	return orders
}

// update takes a new list of all the adapters that are wanted.
func (t *table) update(wanted []config.Adapter) {
	names := make(map[string]bool, len(wanted))
	for _, adapter := range wanted {
		names[adapter.Name] = true
		t.put(adapter)
	}
	for name, members := range t.byName {
		if !names[name] {
			for _, m := range slices.Clone(members) {
				t.retire(m, stopNow)
			}
			t.stopAwaiting(name)
		}
	}
}

func (t *table) put(adapter config.Adapter) {
	for _, m := range slices.Clone(t.byName[adapter.Name]) {
		if m.Home != adapter.Home {
			t.retire(m, stopNow)
		}
	}
	// A rotated secret replaces no adapter, which would end its sessions and the calls that it holds.
	for _, m := range t.byName[adapter.Name] {
		if adapter.Rotated && m.Service.DiffersInSecretsAlone(adapter.Service) {
			m.Service = adapter.Service
			t.orders = append(t.orders, order{kind: takeSecrets, member: m})
		}
	}
	isWanted := func(m *member) bool { return m != nil && reflect.DeepEqual(m.Service, adapter.Service) }
	if last := t.last(adapter.Name); last != nil && last.state == reading && !isWanted(last) {
		t.retire(last, stopNow)
	}
	if last := t.last(adapter.Name); !isWanted(last) {
		t.add(adapter)
	} else {
		// A change that never took effect may just have been taken back.
		t.show(last, "")
	}
}

// loaded takes the outcome of a member's attempt to read its service.
func (t *table) loaded(m *member, err error) {
	m.hasTools, m.cause = m.hasTools || err == nil, err
	t.advance(m)
}

// timedOut takes note that a member has been reading for the whole ready timeout.
func (t *table) timedOut(m *member) {
	if m.cause == nil {
		m.cause = errStillReading
	}
	t.advance(m)
}

// advance lets a member join, unless it must wait for its service or for its turn.
func (t *table) advance(m *member) {
	switch {
	case m == nil, m.state != reading, !m.hasTools && m.cause == nil:
	case !m.hasTools && slices.ContainsFunc(t.byName[m.Name], func(other *member) bool { return other.hasTools }):
		t.explain(m, m.cause)
	case t.inOrder && slices.Index(t.awaited, m.Name) > 0, t.waitsForOlder(m):
	default:
		m.state = joining
		t.orders = append(t.orders, order{kind: startServing, member: m})
	}
}

// registered takes the outcome of a member's attempt to register. Only a success ends its predecessors.
func (t *table) registered(m *member, err error) {
	if m.state != joining {
		return
	}
	if t.stopAwaiting(m.Name); err != nil {
		t.explain(m, err)
		return
	}
	m.state = serving
	for _, old := range t.predecessors(m) {
		t.retire(old, stopSoon)
	}
}

// ended takes note that a member could not be served. The next update tries its settings again.
func (t *table) ended(m *member, err error) {
	if m.state != retired {
		t.explain(m, err)
		t.retire(m, stopNow)
		t.stopAwaiting(m.Name)
	}
}

// explain has the predecessors of a member say why it has not replaced them.
func (t *table) explain(m *member, cause error) {
	for _, old := range t.predecessors(m) {
		t.show(old, "the changed settings are not in use, and the old ones still serve: "+cause.Error())
	}
}

func (t *table) show(m *member, notice string) {
	if m.notice != notice {
		m.notice = notice
		t.orders = append(t.orders, order{kind: showNotice, member: m, notice: notice})
	}
}

func (t *table) stopAwaiting(name string) {
	if done := t.services[name]; done != nil {
		delete(t.services, name)
		for _, m := range t.services {
			if mayClash(done, m) {
				t.advance(t.last(m.Name))
			}
		}
	}
	if at := slices.Index(t.awaited, name); at >= 0 {
		if t.awaited = slices.Delete(t.awaited, at, at+1); len(t.awaited) > 0 {
			t.advance(t.last(t.awaited[0]))
		}
	}
}

func (t *table) add(adapter config.Adapter) *member {
	m := &member{Adapter: adapter}
	t.byName[m.Name] = append(t.byName[m.Name], m)
	t.orders = append(t.orders, order{kind: startReading, member: m})
	return m
}

func (t *table) retire(m *member, how orderKind) {
	m.state = retired
	if t.byName[m.Name] = slices.DeleteFunc(t.byName[m.Name], func(other *member) bool { return other == m }); len(t.byName[m.Name]) == 0 {
		delete(t.byName, m.Name)
	}
	t.orders = append(t.orders, order{kind: how, member: m})
}

// last returns the newest member of a name, or nil.
func (t *table) last(name string) *member {
	if members := t.byName[name]; len(members) > 0 {
		return members[len(members)-1]
	}
	return nil
}

// predecessors returns the members that m, which is not retired, is to replace.
func (t *table) predecessors(m *member) []*member {
	members := t.byName[m.Name]
	return slices.Clone(members[:slices.Index(members, m)])
}
