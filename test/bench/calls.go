//go:build linux

package main

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
)

// costs measures the jobs' CPU under full load, and prints it.
func (b *bench) costs(connections int, jobs ...*job) []series {
	var measurements []func() float64
	for _, j := range jobs {
		measurements = append(measurements, func() float64 { return j.cost(connections, b.span) })
	}
	all := b.interleave(measurements...)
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
		b.startPeer("mark3labs/mcp-go", "mcpgo").smallCall(), b.startPeer("the official Go SDK", "sdk").smallCall())
	judge("mcpfront / floor", all[1].over(all[0]), "", 1.5)
	judge("with a JWT / without", all[2].over(all[1]), "", 1.1)
	show("mcpfront / mcp-go", all[1].over(all[3]), "")
	show("mcpfront / SDK", all[1].over(all[4]), "")
}

func (b *bench) latency() {
	floor, front := b.startFloor().smallCall(), b.startServing("mcpfront", "").smallCall()
	rate := float64(front.flood(connections, 3*time.Second)) / 3 / 2
	heading(fmt.Sprintf("Latency at %.0f calls a second, which is half of what mcpfront takes here", rate))
	var medians [2]series
	p99 := func(i int, j *job) func() float64 {
		return func() float64 {
			took := j.pace(rate, 2*b.span)
			medians[i] = append(medians[i], took[len(took)/2])
			return took[len(took)*99/100]
		}
	}
	all := b.interleave(p99(0, floor), p99(1, front))
	for i, j := range []*job{floor, front} {
		show(j.name+", p50", medians[i][1:], "µs")
		show(j.name+", p99", all[i], "µs")
	}
	judge("p99, mcpfront / floor", all[1].over(all[0]), "", 1.5)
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
