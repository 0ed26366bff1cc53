package clients

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const largeBytes = 8 << 10

// redisLink is the network between one replica and Redis.
type redisLink struct {
	// While deaf is set, what Redis sends on a subscribed connection is lost.
	// While severed is set, all is lost in both directions.
	deaf, severed atomic.Bool
	// While endsAtLarge is set, the replica can publish one message of largeBytes, and all that it publishes later is lost.
	endsAtLarge, publishedLarge atomic.Bool
	// heard counts the bytes that Redis has sent on subscribed connections.
	heard atomic.Int64

	mu         sync.Mutex
	subscribed map[net.Conn]bool
}

// newLinkedFleet is [newFleet] with a link for each replica, and the tool "fill".
func newLinkedFleet(t *testing.T) (*site, map[*fronttest.Replica]*redisLink) {
	s, shared := &site{t: t, redis: testenv.StartRedis(t)}, newProbe()
	links := map[*fronttest.Replica]*redisLink{}
	for range 3 {
		link, listener := &redisLink{subscribed: map[net.Conn]bool{}}, testenv.Listen(t, testenv.AnyPort)
		go link.serve(listener, s.redis.Address)
		config := frontend.Config{Redis: "redis://" + listener.Addr().String(), Secrets: []string{testenv.Secret}, Limits: frontend.Limits{Lease: time.Second}}
		replica := fronttest.Start(t, config, withFill(shared.backend()))
		s.replicas, links[replica] = append(s.replicas, replica), link
	}
	return s, links
}

func (l *redisLink) serve(listener net.Listener, address string) {
	for {
		replica, err := listener.Accept()
		if err != nil {
			return
		}
		redis, err := net.Dial("tcp", address)
		if err != nil {
			_ = replica.Close()
			continue
		}
		var subscribed atomic.Bool
		go l.carry(replica, redis, func(data []byte) bool {
			if bytes.Contains(data, []byte("\r\nsubscribe\r\n")) && !subscribed.Swap(true) {
				l.mu.Lock()
				defer l.mu.Unlock()
				l.subscribed[replica] = true
			}
			if l.endsAtLarge.Load() && bytes.Contains(data, []byte("\r\npublish\r\n")) {
				return !l.publishedLarge.Load() && (len(data) < largeBytes || !l.publishedLarge.Swap(true))
			}
			return true
		})
		go l.carry(redis, replica, func(data []byte) bool {
			if subscribed.Load() {
				l.heard.Add(int64(len(data)))
			}
			return !subscribed.Load() || !l.deaf.Load()
		})
	}
}

// carry copies the data for which passes returns true.
func (l *redisLink) carry(from, to net.Conn, passes func([]byte) bool) {
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if passes(buffer[:n]) && !l.severed.Load() {
			_, _ = to.Write(buffer[:n]) // The other direction notices a failure.
		}
	}
}

// reconnect closes the subscribed connections, and lets their successors work.
func (l *redisLink) reconnect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for connection := range l.subscribed {
		_ = connection.Close()
	}
	clear(l.subscribed)
	l.deaf.Store(false)
}
