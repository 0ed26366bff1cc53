package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/yamlfile"
)

// maxFileBytes bounds a file of ${file:PATH} or of backends_from.
const maxFileBytes = 1 << 20

// files holds what was read for each ${file:PATH} of a config, by absolute path.
type files map[string]reading

// lookup resolves the references of a config in folder. It reads each file once, and adds it to f.
func (f files) lookup(folder string, read func(path string) reading) yamlfile.Lookup {
	return func(reference string) (string, error) {
		path, isFile := strings.CutPrefix(reference, "file:")
		if !isFile {
			if value, ok := os.LookupEnv(reference); ok {
				return value, nil
			}
			return "", fmt.Errorf("the environment variable %s is not set", reference)
		}
		if path = strings.TrimSpace(path); !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if _, known := f[path]; !known {
			f[path] = read(path)
		}
		if err := f[path].err; err != nil {
			return "", fmt.Errorf("cannot use the file %s: %w", path, err)
		}
		return string(f[path].content), nil
	}
}

// reread reads the same files again. Reading by name sees through a swapped link, as Kubernetes makes for a Secret.
func (f files) reread() files {
	current := make(files, len(f))
	for path := range f {
		current[path] = readValue(path)
	}
	return current
}

func (f files) equal(other files) bool { return maps.EqualFunc(f, other, reading.equal) }

// unusable says which of the files in wanted could not be read into f, and why. It is empty if all could.
func (f files) unusable(wanted files) string {
	var causes []string
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if err := f[path].err; err != nil {
			causes = append(causes, fmt.Sprintf("cannot use the file %s: %v", path, err))
		}
	}
	return strings.Join(causes, "; ")
}

// readSmall reads a regular file of at most maxFileBytes.
func readSmall(path string) (r reading) {
	switch info, err := os.Stat(path); {
	case err != nil:
		r.err = err
	case !info.Mode().IsRegular():
		r.err = errors.New("it is not a regular file")
	case info.Size() > maxFileBytes:
		r.err = fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	default:
		r.content, r.err = os.ReadFile(path)
	}
	if cause, ok := errors.AsType[*fs.PathError](r.err); ok {
		r.err = cause.Err
	}
	return r
}

// readValue goes by a byte order mark, and leaves out the white space that an editor or echo adds at the ends.
func readValue(path string) reading {
	r := readSmall(path)
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), r.content) // These decoders replace what they cannot read.
	// An empty file is more likely half rotated than a wish for no secret.
	if r.content = bytes.TrimSpace(text); r.err == nil && len(r.content) == 0 {
		r.err = errors.New("it is empty")
	}
	return r
}
