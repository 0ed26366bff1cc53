//go:build linux

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
)

// turns is how often the servers alternate within a round, as a shared machine's speed changes by the second.
const turns = 20

// costs measures the CPU for one job under full load, in microseconds, and prints it.
func (b *bench) costs(connections int, jobs ...*job) []series {
	all := make([]series, len(jobs))
	for round := range b.rounds + 1 {
		before, done := make([]time.Duration, len(jobs)), make([]int, len(jobs))
		for i, j := range jobs {
			before[i] = j.cpu()
		}
		for turn := range turns * len(jobs) {
			i := (round + turn) % len(jobs)
			done[i] += jobs[i].flood(connections, b.span/turns)
		}
		for i, j := range jobs {
			if round > 0 {
				all[i] = append(all[i], (j.cpu()-before[i]).Seconds()*1e6/float64(done[i]))
			}
		}
	}
	for i, j := range jobs {
		show(j.name, all[i], "µs")
	}
	return all
}

func (b *bench) calls() {
	heading("A small call: the server's CPU, with 64 connections")
	const resource = "https://mcp.example.com/mcp"
	issuer, token := startIssuer(resource)
	defer issuer.Close()
	plain := b.startServing("mcpfront", "")
	guarded := b.startServing("mcpfront, with a JWT and a scope rule", fmt.Sprintf(
		"public_url: %s\nauth: {oidc: {issuer: %q}, rules: [{tools: ['get*'], scopes: [stock.read]}]}\n", resource, issuer.URL))
	guarded.headers = "Authorization: Bearer " + token + "\r\n"
	all := b.costs(connections, b.startFloor().smallCall(), plain.smallCall(), guarded.smallCall(),
		b.startPeer("mark3labs/mcp-go", "mcpgo").smallCall(), b.startPeer("the official Go SDK", "sdk").smallCall(),
		b.startTunedFloor(b.backends.address).smallCall(), b.startServing("mcpfront, with an RPC for each call", "reuse_streams: false\n").smallCall())
	met := judge("mcpfront / floor", all[1].over(all[0]), "", 1.05)
	show("mcpfront / floor with the minimum heap", all[1].over(all[5]), "")
	show("with an RPC for each call / floor", all[6].over(all[0]), "")
	judge("with a JWT / without", all[2].over(all[1]), "", 1.1)
	show("mcpfront / mcp-go", all[1].over(all[3]), "")
	show("mcpfront / SDK", all[1].over(all[4]), "")
	b.explainCPU(met, connections, b.startSmallCall)
}

func (b *bench) startSmallCall() *job { return b.startServing("mcpfront", "").smallCall() }

// against compares a small call with that of another binary, such as the last release's.
func (b *bench) against() {
	if b.other == "" {
		return
	}
	heading("A small call: the server's CPU, against " + b.other)
	own := b.startServing("mcpfront", "")
	b.mcpfront, b.other = b.other, b.mcpfront
	other := b.startServing("the other binary", "")
	b.mcpfront, b.other = b.other, b.mcpfront
	both := b.costs(connections, own.smallCall(), other.smallCall())
	judge("mcpfront / the other binary", both[0].over(both[1]), "", 1)
}

func (b *bench) latency() {
	jobs := []*job{b.startFloor().smallCall(), b.startServing("mcpfront", "").smallCall(), b.startTunedFloor(b.backends.address).smallCall()}
	jobs[0].flood(connections, b.span)
	rate := float64(jobs[1].flood(connections, 3*time.Second)) / 3 / 2
	heading(fmt.Sprintf("Latency at %.0f calls a second, which is half of what mcpfront takes here", rate))
	var p50, p99 [3]series
	for range b.rounds {
		var took [3][]float64
		for turn := range turns / 2 * len(jobs) {
			i := turn % len(jobs)
			took[i] = append(took[i], jobs[i].pace(rate, 4*b.span/turns)...)
		}
		for i, all := range took {
			slices.Sort(all)
			p50[i], p99[i] = append(p50[i], all[len(all)/2]), append(p99[i], all[len(all)*99/100])
		}
	}
	for i, j := range jobs {
		show(j.name+", p50", p50[i], "µs")
		show(j.name+", p99", p99[i], "µs")
	}
	met := judge("p99, mcpfront / floor", p99[1].over(p99[0]), "", 1.5)
	show("p99, mcpfront / floor with the minimum heap", p99[1].over(p99[2]), "")
	b.explainCPU(met, connections, b.startSmallCall)
}

// startIssuer returns an OIDC issuer, and a token of its.
func startIssuer(audience string) (*httptest.Server, string) {
	key, mux := jose.JSONWebKey{Key: must(rsa.GenerateKey(rand.Reader, 2048)), KeyID: "1"}, http.NewServeMux()
	issuer := httptest.NewServer(mux)
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, issuer.URL, issuer.URL+"/keys")
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		check(json.MarshalWrite(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}}))
	})
	return issuer, must(jwt.Signed(must(jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil))).Claims(struct {
		jwt.Claims
		Scope string `json:"scope"`
	}{jwt.Claims{Issuer: issuer.URL, Subject: rand.Text(), Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(time.Hour))}, "openid stock.read"}).Serialize())
}
