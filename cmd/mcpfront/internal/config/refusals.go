package config

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Refusals holds why the settings on disk are not the ones in use. Its zero value says that they are.
type Refusals struct {
	mu sync.Mutex
	// config is the cause for the config file, and files the one for the files of ${file:PATH}.
	// They are apart, since a secret is still rotated while a changed config is refused.
	config, files string
}

// Warnings returns a sentence for each refusal that still holds.
func (r *Refusals) Warnings() (warnings []string) {
	const consequence = " was not reloaded, so the old settings, tokens included, are still in force: "
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.config != "" {
		warnings = append(warnings, "the config file"+consequence+r.config)
	}
	if r.files != "" {
		warnings = append(warnings, "a file that the config refers to"+consequence+r.files)
	}
	return warnings
}

func (r *Refusals) refuseConfig(cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.config = cause
}

// setFiles takes an empty cause when all the files are in use.
func (r *Refusals) setFiles(cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files = cause
}

// clear is for a config that was applied, which also reads each of its files anew.
func (r *Refusals) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.config, r.files = "", ""
}

// minConcealed is the length below which a value is left in a cause. Replacing one such as "1" would garble the sentence.
const minConcealed = 6

// conceal returns the text of err, with each value that config took from a variable or a file replaced by its reference.
// An error may quote a setting that holds a secret by mistake, and the status page has no authentication.
func conceal(err error, config []byte, read files) string {
	references := map[string]string{}
	add := func(value, reference string) {
		if len(value) >= minConcealed {
			quoted := strconv.Quote(value)
			references[value], references[quoted[1:len(quoted)-1]] = reference, reference
		}
	}
	for path, file := range read {
		add(string(file.content), "${file:"+path+"}")
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); bytes.Contains(config, []byte("${"+name+"}")) {
			add(value, "${"+name+"}")
		}
	}
	// The longest value comes first, since a shorter one may be its start.
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(references), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, references[value])
	}
	return strings.NewReplacer(pairs...).Replace(err.Error())
}
