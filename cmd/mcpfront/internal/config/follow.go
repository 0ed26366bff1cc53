package config

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"
)

// pollInterval is how often the file is read. Reading it by name sees through
// an editor's rename and a ConfigMap's swapped link, on any file system.
const pollInterval = 500 * time.Millisecond

// Follow calls apply with the new settings when the file has changed, and on
// each signal, until ctx ends. Started is what the process started with.
func (source Source) Follow(ctx context.Context, started *Settings, signals <-chan os.Signal, apply func(*Settings) error) {
	// A pipe, such as the shell's <(...), can be read only once.
	if info, err := os.Stat(source.File); source.File == "" || err == nil && !info.Mode().IsRegular() {
		return
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	handled := reading{content: started.content}
	previous := handled
	for {
		signalled := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			signalled = true
		case <-ticker.C:
		}
		var current reading
		current.content, current.err = source.read()
		// A file that is still being written differs from one reading to the next.
		if signalled || current.equal(previous) && !current.equal(handled) {
			handled = current
			if err := source.reload(current, started, apply); err != nil {
				slog.Error("config not reloaded; the old one stays", "error", err)
			}
		}
		previous = current
	}
}

type reading struct {
	content []byte
	err     error
}

func (r reading) equal(other reading) bool {
	return (r.err == nil) == (other.err == nil) && bytes.Equal(r.content, other.content)
}

func (source Source) reload(current reading, started *Settings, apply func(*Settings) error) error {
	if current.err != nil {
		return current.err
	}
	next, err := source.parse(current.content)
	if err != nil {
		return err
	}
	// More likely a failed write than a wish to drop all rules and backends.
	if next.FileIsEmpty() {
		return errors.New(source.File + " is empty; write {} for no settings")
	}
	if err := apply(next); err != nil {
		return err
	}
	if keys := started.NeedRestart(next); len(keys) > 0 {
		slog.Warn("some changed keys need a restart", "keys", strings.Join(keys, ","))
	}
	slog.Info("config reloaded", "file", source.File)
	return nil
}
