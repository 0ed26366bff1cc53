package membership

import (
	"cmp"
	"maps"
	"slices"
)

// readEmbedded follows the records of the instances inside replicas' processes. Those
// of other replicas never become members, since they cannot be reached from here.
func (t *Table) readEmbedded(reading *Reading) {
	if reading.Full {
		clear(t.embedded)
	}
	for key := range reading.Left {
		delete(t.embedded[key.Backend], key.ID)
	}
	for _, record := range reading.Records {
		if record.Address != "" {
			continue
		}
		if t.embedded[record.Backend] == nil {
			t.embedded[record.Backend] = map[string]embeddedRecord{}
		}
		t.embedded[record.Backend][record.ID] = embeddedRecord{record.ManifestKey(), record.Created}
	}
}

type embeddedRecord struct {
	manifest ManifestKey
	created  int64
}

// Elsewhere names the manifests that a backend has inside other replicas' processes, the newest first.
func (t *Table) Elsewhere(backend string) (keys []ManifestKey) {
	records := maps.Clone(t.embedded[backend])
	maps.DeleteFunc(records, func(id string, _ embeddedRecord) bool { return t.Knows(Key{backend, id}) })
	for _, record := range slices.SortedFunc(maps.Values(records), func(a, b embeddedRecord) int { return cmp.Compare(b.created, a.created) }) {
		if !slices.Contains(keys, record.manifest) {
			keys = append(keys, record.manifest)
		}
	}
	return keys
}
