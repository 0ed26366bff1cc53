package registry

import (
	"context"
	"iter"
	"maps"
	"net"
	"slices"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
)

// pipe connects to an instance inside this process. It is nil for any other.
type pipe func(context.Context) (net.Conn, error)

// connection is a member and the connection to it.
type connection struct {
	membership.Member
	conn *instances.Instance
}

func (c connection) reaches(instance membership.Instance) bool {
	return c.conn != nil && c.Address == instance.Address && c.Secret == instance.Secret
}

// connections holds a connection to each routed member.
type connections struct {
	dialer instances.Dialer
	open   map[membership.Key]connection
	// pipes holds those of the members inside this process.
	pipes map[membership.Key]pipe
	// routes holds each backend's route. Requests read it, so it is replaced and never changed.
	routes map[string]instances.Route
	// retired holds the connections of former members, which may still carry calls.
	retired []*instances.Instance
	closed  bool
}

func newConnections(dialer instances.Dialer) connections {
	return connections{dialer: dialer, pipes: map[membership.Key]pipe{}}
}

func dial(dialer instances.Dialer, instance membership.Instance, inProcess pipe) (*instances.Instance, error) {
	return dialer.Dial(instances.Target{ID: instance.ID, Secret: instance.Secret, Address: instance.Address, InProcess: inProcess})
}

// of returns the connection to an instance, or nil.
func (c *connections) of(instance membership.Instance) *instances.Instance {
	if known := c.open[instance.Key]; known.reaches(instance) {
		return known.conn
	}
	return nil
}

// match connects to the members that are new, and builds the routes to all members. It returns
// the connections that the caller must retire once requests no longer find them.
func (c *connections) match(members iter.Seq[membership.Member]) (unused []*instances.Instance) {
	open, routes := make(map[membership.Key]connection, len(c.open)), map[string]instances.Route{}
	for member := range members {
		route := c.routeIn(routes, member.Backend)
		conn := c.of(member.Instance)
		if conn == nil && !c.closed {
			// The replica that took the registration has dialled this address, so it is a valid one.
			conn, _ = dial(c.dialer, member.Instance, c.pipes[member.Key])
		}
		if conn != nil {
			conn.SetDead(member.State == membership.Lapsed)
			route.ByDigest[member.Digest] = append(route.ByDigest[member.Digest], conn)
			open[member.Key] = connection{member, conn}
		}
	}
	for key, old := range c.open {
		if open[key].conn != old.conn {
			unused = append(unused, old.conn)
		}
	}
	maps.DeleteFunc(c.pipes, func(key membership.Key, _ pipe) bool { return open[key].conn == nil })
	c.open, c.routes = open, routes
	return unused
}

// routeIn returns a backend's route among the new routes, and adds it if it is missing.
func (c *connections) routeIn(routes map[string]instances.Route, backend string) instances.Route {
	route, found := routes[backend]
	if !found {
		route = instances.Route{Backend: c.routes[backend].Backend, ByDigest: map[string][]*instances.Instance{}}
		if route.Backend == nil {
			route.Backend = &instances.Backend{}
		}
		routes[backend] = route
	}
	return route
}

// retire closes connections once their calls have ended.
func (c *connections) retire(unused []*instances.Instance) {
	for _, conn := range unused {
		conn.Retire()
	}
	c.retired = slices.DeleteFunc(append(c.retired, unused...), (*instances.Instance).Closed)
}

// close closes every connection now, and opens no more.
func (c *connections) close() {
	c.closed = true
	for _, known := range c.open {
		known.conn.Close()
	}
	for _, conn := range c.retired {
		conn.Close()
	}
}
