package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
)

// retryInterval is how often a file that was refused is tried again, since what it refers to may come after it.
const retryInterval = 2 * time.Second

// Part is the backends of one file: the config file, or one of backends_from.
type Part struct {
	*Settings
	Adapters []Adapter
}

// Prepare makes the adapters of a file's settings, or says why the process cannot use those.
type Prepare func(*Settings) ([]Adapter, error)

// TeamFiles follows the files of backends_from. Its zero value knows of none. It is not safe for concurrent use.
type TeamFiles struct{ byPath map[string]*teamFile }

type teamFile struct {
	path     string
	content  changes[reading]
	referred changes[files]
	// good is the last version that was accepted, or nil.
	good *Part
	// problem says why that is not what is on disk, which was last tried at tried.
	problem string
	tried   time.Time
}

// Poll reads the files that the patterns of s match, and reports whether [TeamFiles.Parts] has changed.
// Unless it is hurried, it takes a change only once it has seen it twice.
func (t *TeamFiles) Poll(s *Settings, prepare Prepare, hurried bool) (changed bool) {
	if t.byPath == nil {
		t.byPath = map[string]*teamFile{}
	}
	var paths []string
	for _, pattern := range s.BackendsFrom.Files {
		paths = append(paths, s.filesOf(pattern)...)
	}
	for _, path := range paths {
		if t.byPath[path] == nil {
			f := &teamFile{path: path}
			f.content.equal, f.referred.equal = reading.same, files.equal
			f.content.settle(reading{err: fs.ErrNotExist})
			t.byPath[path] = f
		}
	}
	// A folder that cannot be listed matches nothing, so a file stays until it is known to be gone.
	for path, f := range t.byPath {
		before := f.good
		wanted := slices.ContainsFunc(s.BackendsFrom.Files, func(pattern string) bool { return matches(pattern, path) })
		if wanted {
			f.poll(s, prepare, hurried)
		}
		if !wanted || errors.Is(f.content.handled.err, fs.ErrNotExist) && errors.Is(f.content.previous.err, fs.ErrNotExist) {
			delete(t.byPath, path)
			f.good = nil
		}
		changed = changed || f.good != before
	}
	return changed
}

// same is [reading.equal], but also tells a file that is gone from one that cannot be read.
func (r reading) same(other reading) bool {
	return r.equal(other) && errors.Is(r.err, fs.ErrNotExist) == errors.Is(other.err, fs.ErrNotExist)
}

// Parts returns the last good version of each file, in the order of their paths.
func (t *TeamFiles) Parts() (parts []*Part) {
	for _, path := range slices.Sorted(maps.Keys(t.byPath)) {
		if good := t.byPath[path].good; good != nil {
			parts = append(parts, good)
		}
	}
	return parts
}

// Problems says, by path, why a file is not in use as it is on disk.
func (t *TeamFiles) Problems() map[string]string {
	problems := map[string]string{}
	for path, f := range t.byPath {
		if f.problem != "" && f.good != nil {
			problems[path] = f.problem + "; the file's last good entries stay"
		} else if f.problem != "" {
			problems[path] = f.problem + "; the file is not in use"
		}
	}
	return problems
}

// filesOf returns the files that a pattern matches, but for the config file itself.
func (s *Settings) filesOf(pattern string) []string {
	own, _ := os.Stat(s.file)
	found, _ := filepath.Glob(pattern) // The pattern has been checked.
	return slices.DeleteFunc(found, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.IsDir() || os.SameFile(info, own) || !matches(pattern, path)
	})
}

// matches is a shell's rule, by which a wildcard passes over a name that starts
// with a dot. Editors keep their copies under such names, and so does a ConfigMap's volume.
func matches(pattern, path string) bool {
	if fits, _ := filepath.Match(pattern, path); !fits {
		return false
	}
	wanted := strings.Split(pattern, string(filepath.Separator))
	for i, name := range strings.Split(path, string(filepath.Separator)) {
		if strings.HasPrefix(name, ".") && i < len(wanted) && !strings.HasPrefix(wanted[i], ".") {
			return false
		}
	}
	return true
}

func (f *teamFile) poll(s *Settings, prepare Prepare, hurried bool) {
	// A secret is rotated also while a later version of the file is refused.
	if f.good != nil && f.referred.isNew(f.good.files.reread(), hurried) {
		f.take(s, prepare, reading{content: f.good.content})
		if f.problem == "" && !f.content.handled.equal(reading{content: f.good.content}) {
			f.take(s, prepare, f.content.handled)
		}
	}
	isNew := f.content.isNew(readSmall(f.path), hurried)
	if (isNew || f.problem != "" && time.Since(f.tried) > retryInterval) && !errors.Is(f.content.handled.err, fs.ErrNotExist) {
		f.take(s, prepare, f.content.handled)
	}
}

// take makes a version of the file the good one, or notes its problem.
func (f *teamFile) take(s *Settings, prepare Prepare, version reading) {
	part := &Part{Settings: &Settings{BackendsFrom: s.BackendsFrom, file: f.path, content: version.content, files: files{}}}
	part.Core.Limits.MaxMessageBytes = s.Core.Limits.MaxMessageBytes
	part.rotated = f.good != nil && bytes.Equal(f.good.content, version.content)
	err := part.readTeamFile(version)
	if err == nil {
		part.Adapters, err = prepare(part.Settings)
	}
	if f.problem, f.tried = "", time.Now(); err != nil {
		f.problem = conceal(err, version.content, part.files)
		return
	}
	for i := range part.Adapters {
		part.Adapters[i].Brought = true
	}
	f.good = part
	f.referred.settle(part.files)
	slog.Info("read a file of backends_from", "file", f.path, "entries", len(part.Backends))
}

func (s *Settings) readTeamFile(version reading) (err error) {
	if version.err != nil {
		return fmt.Errorf("%s: cannot read it: %w", s.file, version.err)
	} else if len(bytes.TrimSpace(version.content)) == 0 {
		// More likely a failed write than a wish to drop all of its backends.
		return errors.New(s.file + ": it is empty; write backends: [] for none")
	}
	var written struct {
		Backends []Backend `yaml:"backends"`
	}
	folder := filepath.Dir(s.file)
	if s.lines, err = yamlfile.Decode(version.content, &written, s.files.lookup(folder, readValue)); err != nil {
		return fmt.Errorf("%s: %w", s.file, err)
	}
	s.Backends = written.Backends
	s.resolvePaths(folder)
	return s.checkBackends()
}

// Where names the file and the line of an entry of "backends".
func (s *Settings) Where(entry int) string {
	if line, ok := s.lines[backendPath(entry)]; ok {
		return fmt.Sprintf("%s: line %d", s.file, line)
	}
	return s.Backends[entry].flag
}

// File is the path of the file that the settings are from.
func (s *Settings) File() string { return s.file }

// With returns a copy of the settings that has further entries under "backends".
func (s *Settings) With(entries []Backend) *Settings {
	joined := *s
	joined.Backends = slices.Concat(s.Backends, entries)
	return &joined
}
