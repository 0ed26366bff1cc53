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

// Follow calls apply with the new settings when the file has changed, or one that it refers to by
// ${file:PATH}, and on each signal, until ctx ends. Started is what the process started with.
// Follow keeps refusals up to date with what is on disk and could not be applied.
func (source Source) Follow(ctx context.Context, started *Settings, signals <-chan os.Signal, refusals *Refusals, apply func(*Settings) error) {
	// A pipe, such as the shell's <(...), can be read only once.
	info, err := os.Stat(source.File)
	isPipe := err == nil && !info.Mode().IsRegular()
	if source.File == "" || isPipe && len(started.files) == 0 {
		return
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	f := follower{source: source, started: started, inUse: started, apply: apply, refusals: refusals}
	f.config.equal, f.referred.equal = reading.equal, files.equal
	f.config.settle(reading{content: started.content})
	f.referred.settle(started.files)
	for {
		signalled := false
		select {
		case <-ctx.Done():
			return
		case <-signals:
			signalled = true
		case <-ticker.C:
		}
		// The files come first, so that a signal after a rotation replaces no adapter.
		if changed := f.followFiles(signalled); !isPipe {
			f.followConfig(signalled, changed)
		}
	}
}

// follower is the state of [Source.Follow].
type follower struct {
	source         Source
	started, inUse *Settings
	apply          func(*Settings) error
	config         changes[reading]
	// referred covers the files of the config in use, and those of a later one that was refused.
	referred changes[files]
	refused  bool
	refusals *Refusals
}

// followConfig also tries a refused config again when a file has changed, since it may have arrived before its secret.
func (f *follower) followConfig(signalled, filesChanged bool) {
	var current reading
	current.content, current.err = f.source.read()
	again := f.refused && filesChanged && current.equal(f.config.handled)
	if !f.config.isNew(current, signalled) && !signalled && !again {
		return
	}
	seen := files{}
	err := f.reload(current, seen, false)
	if f.refused = err != nil; f.refused {
		f.refusals.refuseConfig(conceal(err, current.content, seen))
		// A new value that only the refused config has read must still count as a change.
		for path := range f.inUse.files {
			if seen[path].err == nil {
				seen[path] = f.referred.handled[path]
			}
		}
		slog.Error("config not reloaded; the old one stays", "error", err)
	} else {
		f.refusals.clear()
		slog.Info("config reloaded", "file", f.source.File)
	}
	f.referred.settle(seen)
}

// followFiles reads the config that is in use again, so a mistake in a later one does not hold up a rotation.
func (f *follower) followFiles(signalled bool) (changed bool) {
	current := f.referred.handled.reread()
	if !f.referred.isNew(current, signalled) {
		return false
	}
	if err := f.reload(reading{content: f.inUse.content}, current, true); err != nil {
		f.refusals.setFiles(conceal(err, f.inUse.content, current))
		slog.Error("changed files not reloaded; the old values stay", "error", err)
	} else {
		f.refusals.setFiles(current.unusable(f.inUse.files))
		slog.Info("changed files reloaded", "file", f.source.File)
	}
	return true
}

// changes tells when what is read again and again has changed.
type changes[T any] struct {
	equal             func(a, b T) bool
	handled, previous T
}

func (c *changes[T]) settle(current T) { c.handled, c.previous = current, current }

// isNew reports each change once. Unless it is hurried, it waits for two
// equal readings: a file that is still being written differs from one to the next.
func (c *changes[T]) isNew(current T, hurried bool) bool {
	steady := hurried || c.equal(current, c.previous)
	if c.previous = current; !steady || c.equal(current, c.handled) {
		return false
	}
	c.handled = current
	return true
}

type reading struct {
	content []byte
	err     error
}

func (r reading) equal(other reading) bool {
	return (r.err == nil) == (other.err == nil) && bytes.Equal(r.content, other.content)
}

// reload applies the text of a config. It adds to seen each file that it has to read. rotated says that the text is the one in use.
func (f *follower) reload(config reading, seen files, rotated bool) error {
	if config.err != nil {
		return config.err
	}
	next, err := f.source.parse(config.content, func(path string) reading {
		if _, known := seen[path]; !known {
			seen[path] = readValue(path)
		}
		// One missing file must not hold up another's rotation. A changed config gets no old value, which it might put to a new use.
		if rotated && seen[path].err != nil {
			slog.Error("cannot use a file; its old value stays", "file", path, "error", seen[path].err)
			return f.inUse.files[path]
		}
		return seen[path]
	})
	if err != nil {
		return err
	}
	// More likely a failed write than a wish to drop all rules and backends.
	if next.FileIsEmpty() {
		return errors.New(f.source.File + " is empty; write {} for no settings")
	}
	next.rotated = rotated
	if err := f.apply(next); err != nil {
		return err
	}
	f.inUse = next
	if keys := f.started.needRestart(next); len(keys) > 0 {
		slog.Warn("some changed keys need a restart", "keys", strings.Join(keys, ","))
	}
	return nil
}
