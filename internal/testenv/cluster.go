package testenv

import (
	"fmt"
	"slices"
	"testing"
)

const clusterSlots = 16384

// Cluster is three masters.
type Cluster struct {
	Nodes []*Redis

	t testing.TB
	// moved holds the owners of the slots that are not where they started.
	moved map[int]int
}

// StartCluster returns once every node serves. Each gets the further lines of redis.conf.
func StartCluster(t testing.TB, config ...string) *Cluster {
	t.Helper()
	const size = 3
	c := &Cluster{t: t, moved: map[int]int{}}
	var busPorts []string
	for i := range size {
		busPorts = append(busPorts, Port(Address(t)))
		node := StartRedis(t, slices.Concat(config, []string{"cluster-enabled yes", "cluster-port " + busPorts[i]})...)
		node.Do("cluster", "set-config-epoch", i+1)
		node.Do("cluster", "addslotsrange", (i*clusterSlots+size-1)/size, ((i+1)*clusterSlots-1)/size)
		for j, other := range c.Nodes {
			node.Do("cluster", "meet", "127.0.0.1", Port(other.Address), busPorts[j])
		}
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
}
