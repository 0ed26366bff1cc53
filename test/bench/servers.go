//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// server is a process under test.
type server struct {
	*process
	name, address string
	// headers are further lines of each request.
	headers string

	// Only a frontend has these.
	admin, registryAddress string
	registry               pb.RegistryServiceClient
}

func (b *bench) startPeer(name, program string, args ...string) *server {
	s := &server{name: name, address: freeAddress()}
	s.process = b.start(&b.tested, inScratch(program), append([]string{s.address}, args...)...)
	awaitListening(s.address)
	return s
}

func (b *bench) startFloor() *server { return b.startPeer("floor", "floor", b.backends.address) }

// startTunedFloor is the floor with the collector's setting that the command has.
func (b *bench) startTunedFloor(backend string) *server {
	return b.startPeer("floor, with the minimum heap", "floor", backend, "minheap")
}

// startFrontend runs "mcpfront serve" with its defaults, except for the lines of config.
func (b *bench) startFrontend(name, config string) *server {
	s, registry, file := &server{name: name, address: freeAddress(), admin: freeAddress()}, freeAddress(), inScratch(rand.Text())
	check(os.WriteFile(file, fmt.Appendf(nil, "listen: %s\nregistry_listen: %s\nadmin_listen: %s\n%s", s.address, registry, s.admin, config), 0o600))
	s.process = b.start(&b.tested, b.mcpfront, "serve", "--config", file)
	await(func() error {
		_, err := s.get("/readyz")
		return err
	})
	s.registryAddress = registry
	s.registry = pb.NewRegistryServiceClient(must(grpc.NewClient(registry, grpc.WithTransportCredentials(insecure.NewCredentials()))))
	return s
}

// startServing is a frontend with one backend.
func (b *bench) startServing(name, config string) *server {
	s := b.startFrontend(name, config)
	b.backends.join(s, "shop", shop())
	return s
}

func (s *server) get(path string) (string, error) { return fetch(s.admin + path) }

// fetch returns the page at a URL that lacks its "http://".
func fetch(url string) (string, error) {
	response, err := http.Get("http://" + url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", url, response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// startRedis returns the config of a frontend that uses it, too.
func (b *bench) startRedis() (redis *server, config string) {
	redis = &server{name: "Redis", address: freeAddress()}
	redis.process = b.start(&b.others, "redis-server", "--bind", "127.0.0.1", "--port", fmt.Sprint(nextPort), "--save", "")
	awaitListening(redis.address)
	return redis, fmt.Sprintf("redis: redis://%s\nsecrets: [%s]\n", redis.address, rand.Text()+rand.Text())
}
