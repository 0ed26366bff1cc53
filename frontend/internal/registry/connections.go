package registry

import (
	"maps"
	"slices"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
)

// connection is a member and the way to call it.
type connection struct {
	membership.Member
	conn *instances.Instance
}

func (c connection) reaches(instance membership.Instance) bool {
	return c.conn != nil && c.Address == instance.Address && c.Secret == instance.Secret
}

// connections holds an [instances.Instance] for each routed member. Such an instance
// connects when it is first needed, and never if it is called directly.
type connections struct {
	dialer *instances.Dialer
	open   map[membership.Key]connection
	// ports holds the port of each member that runs inside this process.
	ports map[membership.Key]*instances.Port
	// routes holds each backend's route. Requests read it, so it is replaced and never changed.
	routes map[string]instances.Route
	// retired holds the connections of former members, which may still carry calls.
	retired []*instances.Instance
	closed  bool
}

func newConnections(dialer *instances.Dialer) connections {
	return connections{dialer: dialer, ports: map[membership.Key]*instances.Port{}}
}

// dial returns a connection that opens when it is first used. inProcess is nil for an instance outside this process.
func dial(dialer *instances.Dialer, instance membership.Instance, inProcess *instances.Port) *instances.Instance {
	return dialer.New(instances.Target{ID: instance.ID, Secret: instance.Secret, Address: instance.Address, Port: inProcess})
}

// of returns the connection to an instance, or nil.
func (c *connections) of(instance membership.Instance) *instances.Instance {
	if known := c.open[instance.Key]; known.reaches(instance) {
		return known.conn
	}
	return nil
}

// match prepares a connection for each member that is new, without opening it, and builds the routes to all
// members. It returns the connections that the caller must retire once requests no longer find them.
func (c *connections) match(table *membership.Table) (unused []*instances.Instance) {
	open, routes := make(map[membership.Key]connection, len(c.open)), map[string]instances.Route{}
	for member := range table.Routed() {
		route := c.routeIn(routes, member.Backend)
		conn := c.of(member.Instance)
		if conn == nil && !c.closed {
			conn = dial(c.dialer, member.Instance, c.ports[member.Key])
		}
		if conn != nil {
			conn.SetReusesStreams(table.Manifest(member.ManifestKey()).ReusesStreams)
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
	maps.DeleteFunc(c.ports, func(key membership.Key, _ *instances.Port) bool { return open[key].conn == nil })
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
