package testenv

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// DNS is a name server on loopback that gives every name the same IPv4 addresses.
type DNS struct {
	Address string
	// Queries counts the questions for IPv4 addresses.
	Queries atomic.Int64

	hosts atomic.Pointer[[]string]
}

// StartDNS runs a name server until the test ends.
func StartDNS(t testing.TB, hosts ...string) *DNS {
	t.Helper()
	conn, err := net.ListenPacket("udp", AnyPort)
	check(t, err)
	d := &DNS{Address: conn.LocalAddr().String()}
	d.Set(hosts...)
	var running sync.WaitGroup
	running.Go(func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			_, _ = conn.WriteTo(d.answer(packet[:n]), from) // A resolver asks again.
		}
	})
	t.Cleanup(func() {
		conn.Close()
		running.Wait()
	})
	return d
}

// Set replaces the addresses.
func (d *DNS) Set(hosts ...string) { d.hosts.Store(&hosts) }

// MakeDefault has the whole process ask this server until the test ends. The test must not be parallel.
func (d *DNS) MakeDefault(t testing.TB) {
	usual := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = usual })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", d.Address)
	}}
}

func (d *DNS) answer(query []byte) []byte {
	var message dnsmessage.Message
	if message.Unpack(query) != nil || len(message.Questions) != 1 {
		return nil
	}
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
		d.Queries.Add(1)
		for _, host := range *d.hosts.Load() {
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: netip.MustParseAddr(host).As4()},
			})
		}
	}
	packed, _ := message.Pack()
	return packed
}
