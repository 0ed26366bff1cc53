package catalog_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// source compiles a manifest, whose digest is its time. Each offer is a tool's name, a
// resource's URI, or a URI prefix followed by "*". A tool's description may follow a "=".
func source(backend string, created int64, offers ...string) catalog.Source {
	declared := &pb.Manifest{}
	for _, offer := range offers {
		name, description, _ := strings.Cut(offer, "=")
		if prefix, isPrefix := strings.CutSuffix(name, "*"); isPrefix {
			declared.UriPrefixes = append(declared.UriPrefixes, &pb.UriPrefix{Prefix: prefix})
		} else if strings.Contains(name, "://") {
			declared.Resources = append(declared.Resources, &pb.Resource{Uri: name, Name: "resource"})
		} else {
			declared.Tools = append(declared.Tools, &pb.Tool{Name: name, Description: description, InputSchema: []byte(`{"type":"object"}`)})
		}
	}
	return catalog.Source{Backend: backend, Digest: fmt.Sprint(created), Manifest: catalog.Compile(declared, nil), Age: catalog.Age{Created: created}}
}

func merge(sources ...catalog.Source) *catalog.Snapshot {
	return catalog.Merge(nil, sources, &catalog.Overlay{})
}

// listed gives "key backend [digests]" for each tool and resource.
func listed(snapshot *catalog.Snapshot) (lines []string) {
	for _, kind := range []catalog.Kind{catalog.Tool, catalog.Resource} {
		for _, entry := range snapshot.View("").Entries(kind) {
			lines = append(lines, fmt.Sprint(entry.Key, " ", entry.Backend, " ", entry.Digests))
		}
	}
	return lines
}

func TestEntryOfTheConfigBeatsABackendThatCameByItself(t *testing.T) {
	overlay := &catalog.Overlay{Backends: map[string]catalog.BackendSettings{"shop": {}, "market": {}}}
	snapshot := catalog.Merge(nil, []catalog.Source{
		source("stray", 1, "sell", "own", "shop://a"), source("shop", 2, "sell", "shop://*"), source("market", 3, "sell"),
	}, overlay)
	if got, want := listed(snapshot), []string{"own stray [1]", "sell shop [2]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for backend, want := range map[string]string{"stray": "has an entry in the config", "market": `claimed the tool "sell" first`} {
		if got := fmt.Sprint(snapshot.Omitted()[backend]); !strings.Contains(got, want) {
			t.Errorf("%s is told %s, want %q", backend, got, want)
		}
	}
}

func TestMergeGivesEachNameOneOwner(t *testing.T) {
	successor := source("shop", 3, "sell=v2", "buy")
	successor.Inherited = catalog.Inherit(successor.Manifest, []catalog.Source{source("shop", 1, "sell")})
	prefixed := source("rival", 2, "sell")
	prefixed.Manifest = prefixed.Manifest.WithPrefix("r_")

	for name, c := range map[string]struct {
		sources []catalog.Source
		want    []string
		// refused counts the entries of "rival" that are left out.
		refused int
	}{
		"the older claim wins": {
			[]catalog.Source{source("rival", 2, "sell", "own"), source("shop", 1, "sell")},
			[]string{"own rival [2]", "sell shop [1]"}, 1,
		},
		"a tie goes by the backend's name": {
			[]catalog.Source{source("rival", 1, "sell"), source("market", 1, "sell")},
			[]string{"sell market [1]"}, 1,
		},
		"two versions give the union, and the newer of an entry that differs": {
			[]catalog.Source{source("shop", 1, "old", "same", "sell=v1"), source("shop", 2, "new", "same", "sell=v2")},
			[]string{"new shop [2]", "old shop [1]", "same shop [2 1]", "sell shop [2]"}, 0,
		},
		"a new version inherits only the claims that the old one had": {
			[]catalog.Source{source("rival", 2, "sell", "buy"), successor},
			[]string{"buy rival [2]", "sell shop [3]"}, 1,
		},
		"a URI prefix keeps later claims out": {
			[]catalog.Source{source("shop", 1, "shop://*"), source("rival", 2, "shop://a", "rival://a")},
			[]string{"rival://a rival [2]"}, 1,
		},
		"a URI prefix leaves earlier claims alone": {
			[]catalog.Source{source("shop", 2, "shop://*"), source("rival", 1, "shop://a")},
			[]string{"shop://a rival [1]"}, 0,
		},
		"the operator's prefix ends a conflict": {
			[]catalog.Source{source("shop", 1, "sell"), prefixed},
			[]string{"r_sell rival [2]", "sell shop [1]"}, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := merge(c.sources...)
			if got := listed(snapshot); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if refused := snapshot.Omitted()["rival"]; len(refused) != c.refused {
				t.Errorf("of the rival, %v are left out, want %d", refused, c.refused)
			}
		})
	}
}

// Replicas hold the same manifests in different orders.
func TestMergeOfRandomManifestsIgnoresTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var sources []catalog.Source
		// firstClaim holds the earliest time at which each tool was claimed, and claims that for each backend.
		firstClaim, claims := map[string]int64{}, map[[2]string][]int64{}
		for i := range 1 + random.IntN(6) {
			backend, created := fmt.Sprint("backend", random.IntN(3)), 1+random.Int64N(4)
			var tools []string
			for _, n := range random.Perm(5)[:random.IntN(5)] {
				name := fmt.Sprint("tool", n)
				tools = append(tools, fmt.Sprint(name, "=", random.IntN(2)))
				if first, claimed := firstClaim[name]; !claimed || created < first {
					firstClaim[name] = created
				}
				claims[[2]string{name, backend}] = append(claims[[2]string{name, backend}], created)
			}
			sources = append(sources, source(backend, created, tools...))
			sources[i].Digest = fmt.Sprint("digest", i)
		}
		snapshot := merge(slices.Clone(sources)...)

		var names []string
		for _, entry := range snapshot.View("").Entries(catalog.Tool) {
			if names = append(names, entry.Key); !slices.Contains(claims[[2]string{entry.Key, entry.Backend}], firstClaim[entry.Key]) {
				t.Fatalf("%s went to %s, which did not claim it first: %v", entry.Key, entry.Backend, claims)
			}
		}
		if want := slices.Sorted(maps.Keys(firstClaim)); !slices.Equal(names, want) {
			t.Fatalf("the tools are %v, want %v", names, want)
		}
		random.Shuffle(len(sources), func(i, j int) { sources[i], sources[j] = sources[j], sources[i] })
		if got, want := listed(merge(sources...)), listed(snapshot); !slices.Equal(got, want) {
			t.Fatalf("in another order the catalog is %q, not %q", got, want)
		}
	}
}

func TestMergeChangesAListsVersionOnlyForThoseWhoSeeTheChange(t *testing.T) {
	overlay := &catalog.Overlay{
		Rules: []catalog.Rule{{Selector: catalog.Selector{Tools: []string{"secret"}}, Scopes: []string{"admin"}}},
		Views: map[string]catalog.ViewSettings{"shop": {Selector: catalog.Selector{Backends: []string{"shop"}}}},
	}
	admin, guest := func([]string) bool { return true }, func(scopes []string) bool { return len(scopes) == 0 }
	before := catalog.Merge(nil, []catalog.Source{source("shop", 1, "sell"), source("vault", 2, "secret")}, overlay)
	after := catalog.Merge(before, []catalog.Source{source("shop", 3, "sell")}, overlay)

	for _, c := range []struct {
		who, view string
		list      catalog.List
		may       func([]string) bool
		changed   bool
	}{
		{"an admin", "", catalog.Tools, admin, true},
		{"a guest", "", catalog.Tools, guest, false},
		{"an admin", "shop", catalog.Tools, admin, false},
		{"an admin", "", catalog.Resources, admin, false},
	} {
		if changed := after.View(c.view).Version(c.list, c.may) > before.View(c.view).Version(c.list, c.may); changed != c.changed {
			t.Errorf("for %s in the view %q, the %v changed: %v", c.who, c.view, c.list, changed)
		}
	}
	if before.View("").Find(catalog.Tool, "secret") == nil {
		t.Error("the merge altered the snapshot before it")
	}
}
