package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// recheck is the least time between two reads of the same files.
const recheck = time.Second

// watched is a value parsed from files. A handshake rereads them, so that it
// needs no goroutine and sees through swapped symbolic links.
type watched[T any] struct {
	paths []string
	parse func(contents [][]byte) (T, error)

	mu       sync.Mutex
	value    T
	contents [][]byte
	checked  time.Time
	failure  string
}

func watchKeyPair(cert, key string) (*watched[*tls.Certificate], error) {
	if cert == "" || key == "" {
		return nil, errors.New("both cert and key are needed")
	}
	w := &watched[*tls.Certificate]{paths: []string{cert, key}, parse: func(contents [][]byte) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(contents[0], contents[1])
		return &pair, err
	}}
	return w, w.load()
}

func watchAuthorities(path string) (*watched[*x509.CertPool], error) {
	w := &watched[*x509.CertPool]{paths: []string{path}, parse: func(contents [][]byte) (*x509.CertPool, error) {
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(contents[0]) {
			return nil, errors.New("no certificate in PEM form")
		}
		return pool, nil
	}}
	return w, w.load()
}

// get returns the last value that the files held.
func (w *watched[T]) get() T {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.checked) < recheck {
		return w.value
	}
	if err := w.load(); err == nil {
		w.failure = ""
	} else if err.Error() != w.failure {
		w.failure = err.Error()
		slog.Warn("certificate not reloaded; the old one stays", "error", err)
	}
	return w.value
}

func (w *watched[T]) load() error {
	w.checked = time.Now()
	contents := make([][]byte, len(w.paths))
	for i, path := range w.paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		contents[i] = bytes.TrimPrefix(content, []byte("\uFEFF"))
	}
	if slices.EqualFunc(contents, w.contents, bytes.Equal) {
		return nil
	}
	value, err := w.parse(contents)
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(w.paths, " and "), err)
	}
	if w.contents != nil {
		slog.Info("certificate reloaded", "file", w.paths[0])
	}
	w.value, w.contents = value, contents
	return nil
}
