package frontend_test

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// onEachKindOfListener runs a test with listeners that leave net/http, and with those that stay in it.
func onEachKindOfListener(t *testing.T, config frontend.Config, test func(*testing.T, *fronttest.Replica, *probe, fronttest.Client)) {
	t.Helper()
	for _, kind := range []string{"HTTP/1.1", "HTTP/1.1 and TLS", "HTTP/2", "mounted"} {
		t.Run(kind, func(t *testing.T) {
			config, transport := config, &http.Transport{Protocols: &http.Protocols{}}
			transport.Protocols.SetHTTP1(kind != "HTTP/2")
			transport.Protocols.SetHTTP2(kind == "HTTP/2")
			if kind == "HTTP/2" || strings.Contains(kind, "TLS") {
				certificate := testenv.NewCertificate(t)
				pair, err := tls.LoadX509KeyPair(certificate.CertFile, certificate.KeyFile)
				fronttest.Check(t, err)
				config.TLS, transport.TLSClientConfig = &tls.Config{Certificates: []tls.Certificate{pair}}, &tls.Config{RootCAs: certificate.Pool}
			}
			r, p := start(t, config)
			c := r.Client
			if c.Transport = transport; config.TLS != nil {
				c.URL = strings.Replace(c.URL, "http:", "https:", 1)
			} else if kind == "mounted" {
				server := httptest.NewServer(r.Frontend)
				t.Cleanup(server.Close)
				c.URL = server.URL + "/mcp"
			}
			t.Cleanup(transport.CloseIdleConnections)
			test(t, r, p, c)
		})
	}
}

func awaitListeners(t *testing.T, r *fronttest.Replica, want int, meanwhile func()) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if meanwhile(); !strings.Contains(fronttest.NewClient(t, "http://"+r.Admin+"/status.json").Do("GET", "").Line(), fmt.Sprintf(`"listeners":%d`, want)) {
			return fmt.Errorf("there are not %d listeners", want)
		}
		return nil
	})
}

func TestListenerIsKeptAliveHearsAndEndsWithTheDrain(t *testing.T) {
	onEachKindOfListener(t, frontend.Config{Limits: frontend.Limits{KeepAlive: 20 * time.Millisecond, ReadTimeout: 500 * time.Millisecond}},
		func(t *testing.T, r *fronttest.Replica, p *probe, c fronttest.Client) {
			leaving, _ := c.Listen(`"resourceSubscriptions":["note://1"]`)
			staying, _ := c.Listen(`"resourceSubscriptions":["note://1"]`)
			// These outlast read_timeout.
			for range 30 {
				fronttest.Contains(t, staying.Line(), ": keep-alive")
			}
			leaving.Close()
			awaitListeners(t, r, 1, func() {})
			p.NotifyResource(t.Context(), "note://1")
			staying.Next().Has("resources/updated")
			r.Stop()
			staying.Next().Has(`"id":1`, `"result"`)
			staying.Next().IsEnd()
		})
}

func TestListenerEndsCleanlyWhenItsTokenExpires(t *testing.T) {
	expiring := func(*http.Request) (frontend.Caller, error) {
		return frontend.Caller{Subject: "ann", Expires: time.Now().Add(time.Second)}, nil
	}
	onEachKindOfListener(t, frontend.Config{Auth: frontend.Auth{Verify: expiring}}, func(t *testing.T, _ *fronttest.Replica, _ *probe, c fronttest.Client) {
		// A body that is cut short, and not ended, would give an error.
		body, err := io.ReadAll(openUnread(t, c, `"toolsListChanged":true`))
		fronttest.Check(t, err)
		fronttest.Contains(t, string(body), "acknowledged", `"result"`)
	})
}

func TestListenerThatDoesNotReadIsDropped(t *testing.T) {
	onEachKindOfListener(t, frontend.Config{Limits: frontend.Limits{WriteTimeout: 500 * time.Millisecond}},
		func(t *testing.T, r *fronttest.Replica, p *probe, c fronttest.Client) {
			uris := make([]string, 200)
			for i := range uris {
				uris[i] = fmt.Sprintf("note://%d%s", i, strings.Repeat("x", 1500))
			}
			openUnread(t, c, `"resourceSubscriptions":["`+strings.Join(uris, `","`)+`"]`)
			awaitListeners(t, r, 0, func() {
				for _, uri := range uris {
					p.NotifyResource(t.Context(), uri)
				}
			})
		})
}

func TestDetachedListenerThatKeepsSendingIsDropped(t *testing.T) {
	r, p := start(t, frontend.Config{})
	request := listenRequest(t, r.Client, `"resourceSubscriptions":["note://1"]`)
	conn, err := net.Dial("tcp", request.URL.Host)
	fronttest.Check(t, err)
	defer conn.Close()
	fronttest.Check(t, cmp.Or(conn.SetDeadline(time.Now().Add(testenv.Patience)), request.Write(conn)))
	lines := bufio.NewScanner(conn)
	await := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			if !lines.Scan() {
				t.Fatalf("the stream ended without %s: %v", text, lines.Err())
			}
		}
	}
	await("acknowledged")
	fmt.Fprint(conn, "\r\n")
	p.NotifyResource(t.Context(), "note://1")
	await("resources/updated")
	fmt.Fprint(conn, strings.Repeat("x", 4<<10))
	awaitListeners(t, r, 0, func() {})
}

func openUnread(t *testing.T, c fronttest.Client, filter string) io.Reader {
	t.Helper()
	response, err := c.Transport.RoundTrip(listenRequest(t, c, filter))
	fronttest.Check(t, err)
	t.Cleanup(func() { response.Body.Close() })
	fronttest.Contains(t, response.Header.Get("Content-Type"), "event-stream")
	return response.Body
}

func listenRequest(t *testing.T, c fronttest.Client, filter string) *http.Request {
	t.Helper()
	c, body := c.Modern("subscriptions/listen", `"notifications":{`+filter+"}")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.URL, strings.NewReader(body))
	fronttest.Check(t, err)
	request.Header = c.Header
	request.Header.Set("Content-Type", "application/json")
	return request
}
