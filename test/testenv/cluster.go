package testenv

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
)

const clusterSlots = 16384

// Cluster is three masters.
type Cluster struct {
	Nodes []*Redis

	t      testing.TB
	config []string
	// moved holds the owners of the slots that are not where they started.
	moved map[int]int
}

// StartCluster returns once every node serves. Each gets the further lines of redis.conf.
func StartCluster(t testing.TB, config ...string) *Cluster {
	t.Helper()
	const size = 3
	c := &Cluster{t: t, config: config, moved: map[int]int{}}
	for i := range size {
		node := c.startNode()
		node.Do("cluster", "addslotsrange", (i*clusterSlots+size-1)/size, ((i+1)*clusterSlots-1)/size)
		c.Nodes = append(c.Nodes, node)
	}
	for _, node := range c.Nodes {
		node.waitReply("cluster_state:ok", "cluster", "info")
	}
	return c
}

// URL is the value of a frontend's "redis" setting.
func (c *Cluster) URL() string {
	return fmt.Sprintf("redis+cluster://%s,%s", c.Nodes[0].Address, c.Nodes[1].Address)
}

// ShardChannels returns the shard channels that have a subscriber on any node.
func (c *Cluster) ShardChannels() []string {
	c.t.Helper()
	var all []string
	for _, node := range c.Nodes {
		channels, err := node.Do("pubsub", "shardchannels").StringSlice()
		check(c.t, err)
		all = append(all, channels...)
	}
	return all
}

// MoveSlots moves the slot of each key or channel to the next node, with its
// keys, in the steps that resharding takes.
func (c *Cluster) MoveSlots(names ...string) {
	c.t.Helper()
	slots := map[int]bool{}
	for _, name := range names {
		slot, err := c.Nodes[0].Do("cluster", "keyslot", name).Int()
		check(c.t, err)
		slots[slot] = true
	}
	for slot := range slots {
		owner, moved := c.moved[slot]
		if !moved {
			owner = slot * len(c.Nodes) / clusterSlots
		}
		c.moved[slot] = (owner + 1) % len(c.Nodes)
		c.moveSlot(slot, c.Nodes[owner], c.Nodes[c.moved[slot]])
	}
}

func (c *Cluster) moveSlot(slot int, from, to *Redis) {
	c.t.Helper()
	fromID, toID := from.Do("cluster", "myid").Val(), to.Do("cluster", "myid").Val()
	to.Do("cluster", "setslot", slot, "importing", fromID)
	from.Do("cluster", "setslot", slot, "migrating", toID)
	keys, err := from.Do("cluster", "getkeysinslot", slot, 10000).Slice()
	check(c.t, err)
	if len(keys) > 0 {
		from.Do(append([]any{"migrate", "127.0.0.1", Port(to.Address), "", 0, 5000, "replace", "keys"}, keys...)...)
	}
	for _, node := range append([]*Redis{to, from}, c.Nodes...) {
		node.Do("cluster", "setslot", slot, "node", toID)
	}
	// The new owner has raised its epoch. If the next one did so without having
	// heard of it, the two would collide, and a slot could be left without an owner.
	epoch := regexp.MustCompile(`cluster_current_epoch:\d+\s`).FindString(to.Do("cluster", "info").String())
	for _, node := range c.Nodes {
		node.waitReply(epoch, "cluster", "info")
	}
}

// ReplaceFirstNode gives the first node a replica, kills the node, and has the
// replica take over its slots.
func (c *Cluster) ReplaceFirstNode() {
	c.t.Helper()
	old := c.Nodes[0]
	replica := c.startNode()
	replica.waitReply("cluster_state:ok", "cluster", "info")
	replica.Do("cluster", "replicate", old.Do("cluster", "myid").Val())
	old.Kill()
	replica.Do("cluster", "failover", "takeover")
	c.Nodes[0] = replica
	for _, node := range c.Nodes {
		node.waitReply("cluster_state:ok", "cluster", "info")
	}
}

// startNode starts a server that meets all the nodes.
func (c *Cluster) startNode() *Redis {
	c.t.Helper()
	node := StartRedis(c.t, slices.Concat(c.config, []string{"cluster-enabled yes", "cluster-port " + Port(Address(c.t))})...)
	node.Do("cluster", "set-config-epoch", len(c.Nodes)+1)
	for _, other := range c.Nodes {
		busPort := other.Client.ConfigGet(c.t.Context(), "cluster-port").Val()["cluster-port"]
		node.Do("cluster", "meet", "127.0.0.1", Port(other.Address), busPort)
	}
	return node
}
