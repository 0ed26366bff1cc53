// Package testenv gives tests the real programs that they run against: Redis,
// nginx, Node and this module's own commands. All that it starts listens on
// loopback and ends with the test. It works on Linux and macOS.
//
// The package is for this project's own tests, and carries no promise of compatibility.
package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is long, because only a failing test uses it up.
const Patience = 30 * time.Second

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

// Path returns the absolute path of a file named from the module's root.
func Path(t testing.TB, elements ...string) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatalf("find the module's root: %v", err)
	}
	return filepath.Join(root, filepath.Join(elements...))
}

// Program returns the path of a program that the Makefile installed or that is
// on PATH. If there is none, it calls [Skip].
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{Path(t, ".tools", "env", "bin", name), Path(t, ".tools", "go", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Skip(t, name+" is not installed")
	return ""
}

// Skip skips a test that lacks something, or fails it when CI is set. It
// records the skip in the file named by TESTENV_SKIPPED, which "make test" prints.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s, and nothing may be skipped when CI is set", reason)
	}
	if path := os.Getenv("TESTENV_SKIPPED"); path != "" {
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		check(t, err)
		defer file.Close()
		fmt.Fprintf(file, "%s: %s\n", t.Name(), reason)
	}
	t.Skip(reason)
}

// Address returns a loopback "host:port" that is this test's until it ends, so a
// server can restart on it.
//
// The port lies below the range from which the system serves outgoing
// connections. Other tests, in any process, keep off it because its UDP twin is held.
func Address(t testing.TB) string {
	t.Helper()
	return Addresses(t, 1)[0]
}

// Addresses is [Address] for a number of ports in a row.
func Addresses(t testing.TB, count int) []string {
	t.Helper()
	for range 1000 {
		var row []string
		for port := 10000 + rand.IntN(20000); ; port++ {
			address := "127.0.0.1:" + strconv.Itoa(port)
			if !reserve(t, address) {
				break
			}
			if row = append(row, address); len(row) == count {
				return row
			}
		}
	}
	t.Fatal("found no free port")
	return nil
}

// reserve reports whether an address was free, and is now the test's.
func reserve(t testing.TB, address string) bool {
	reservation, err := net.ListenPacket("udp", address)
	if err != nil {
		return false
	}
	t.Cleanup(func() { reservation.Close() })
	// Listening to try the port would not do: a process that is being started just then keeps the listener open for a moment.
	taken, err := net.Dial("tcp", address)
	if err == nil {
		taken.Close()
	}
	return err != nil
}

// AnyPort is the address for a listener that lets the system choose its port.
const AnyPort = "127.0.0.1:0"

// Listen returns a listener that is closed when the test ends.
//
// A process that is being started holds a copy of every listener until it runs its program.
// So Listen waits for an address whose last listener has been closed here, but is still open there.
func Listen(t testing.TB, address string) (listener net.Listener) {
	t.Helper()
	Eventually(t, func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	})
	t.Cleanup(func() { listener.Close() })
	return listener
}

// Port returns the port of an address.
func Port(address string) string {
	return address[strings.LastIndex(address, ":")+1:]
}

// WriteFile writes a file in a new temporary folder, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Eventually calls attempt until it returns nil. After [Patience] it fails the
// test with the last error.
func Eventually(t testing.TB, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}

// Ready asks /readyz at a frontend's admin address once.
func Ready(adminAddress string) error {
	client := http.Client{Timeout: Patience}
	response, err := client.Get("http://" + adminAddress + "/readyz")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s/readyz answers %s", adminAddress, response.Status)
	}
	return nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
