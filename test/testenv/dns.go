package testenv

import (
	"context"
	"errors"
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

// defaultDNS is the server that the resolver of [OwnResolver] asks, or nil.
var defaultDNS atomic.Pointer[DNS]

// OwnResolver has the process ask no name server but that of [DNS.MakeDefault]. It is for TestMain:
// net/http lets a dial outlive its request and its test, so replacing the resolver later is a data race.
func OwnResolver() {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		d := defaultDNS.Load()
		if d == nil {
			return nil, errors.New("no test runs a name server")
		}
		return new(net.Dialer).DialContext(ctx, "udp", d.Address)
	}}
}

// MakeDefault has the whole process ask this server until the test ends.
// The test must not be parallel, and its TestMain must call [OwnResolver].
func (d *DNS) MakeDefault(t testing.TB) {
	defaultDNS.Store(d)
	t.Cleanup(func() { defaultDNS.Store(nil) })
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
