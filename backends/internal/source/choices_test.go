package source_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

func tool(name, origin, fallback string) source.Tool {
	readOnly := strings.HasPrefix(origin, "GET")
	return source.Tool{Origin: origin, Fallback: fallback, Spec: &pb.Tool{Name: name, Annotations: &pb.ToolAnnotations{ReadOnly: &readOnly}}}
}

func apply(choices source.Choices, offer source.Offer) (lines []string) {
	offers, skipped := choices.Apply(offer)
	for _, offer := range offers {
		switch offer := offer.(type) {
		case raw.Tool:
			lines = append(lines, strings.TrimSpace(offer.Declared.GetName()+" "+offer.Declared.GetDescription()))
		case raw.Resource:
			lines = append(lines, offer.Declared.GetUri())
		}
	}
	for _, omission := range skipped {
		lines = append(lines, omission.GetName()+": "+omission.GetReason())
	}
	return lines
}

func TestChoicesShapeAnOffer(t *testing.T) {
	upload := tool("upload", "PUT /photo", "")
	upload.Skip = "it takes a file"
	offer := source.Offer{
		Tools:  []source.Tool{tool("pets.get", "GET /pets/{id}", ""), tool("addPet", "POST /pets", ""), upload},
		Others: []source.Other{{Name: "pets://all", Offer: raw.Resource{Declared: &pb.Resource{Uri: "pets://all"}}}},
	}
	for name, test := range map[string]struct {
		choices source.Choices
		want    []string
	}{
		"none": {source.Choices{}, []string{"pets_get", "addPet", "pets://all", "upload: it takes a file"}},
		"include by origin covers resources too": {
			source.Choices{Include: []string{"GET *"}},
			[]string{"pets_get", "addPet, upload, pets://all: left out by include"},
		},
		"exclude beats include": {
			source.Choices{Include: []string{"*et*"}, Exclude: []string{"pets.get", "upload"}},
			[]string{"addPet", "pets://all", "pets_get, upload: left out by exclude"},
		},
		"read only": {
			source.Choices{ReadOnly: true},
			[]string{"pets_get", "pets://all", "upload: it takes a file", "addPet: left out by read_only: not declared to be free of side effects"},
		},
		"a renamed tool answers to both names": {
			source.Choices{Rename: map[string]string{"pets_get": "find", "POST /pets": "add"}, Descriptions: map[string]string{"find": "Finds."}, Exclude: []string{"addPet"}},
			[]string{"find Finds.", "pets://all", "upload: it takes a file", "add: left out by exclude"},
		},
		"a typo is shown": {
			source.Choices{Exclude: []string{"addpet"}},
			[]string{"pets_get", "addPet", "pets://all", "upload: it takes a file", "addpet: named in exclude, but the service has nothing of that name"},
		},
	} {
		if diff := cmp.Diff(test.want, apply(test.choices, offer)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNamesArePortableUniqueAndIndependentOfOrder(t *testing.T) {
	long := strings.Repeat("x", 70)
	tools := []source.Tool{
		tool("a_b", "a_b", ""), tool("list", "GET /a", "GET /a"), tool("list", "GET /b", "GET /b"),
		tool("a.b", "a.b", ""), tool(long+"1", "1", ""), tool(long+"2", "2", ""), tool("天気", "3", ""), tool("時間", "4", ""),
	}
	names := apply(source.Choices{}, source.Offer{Tools: tools})
	if diff := cmp.Diff([]string{"a_b", "GET_a", "GET_b"}, names[:3]); diff != "" {
		t.Error(diff)
	}
	for i, name := range names {
		if !schema.PortableName(name) || slices.Index(names, name) != i {
			t.Errorf("%q in %q", name, names)
		}
	}
	slices.Reverse(tools)
	slices.Reverse(names)
	if diff := cmp.Diff(names, apply(source.Choices{}, source.Offer{Tools: tools})); diff != "" {
		t.Error(diff)
	}
}

func TestCutCountsThePrefixAndOptionsStillSelectTheUncutName(t *testing.T) {
	long, fits, chosen := strings.Repeat("x", 64), strings.Repeat("y", 61), strings.Repeat("z", 64)
	offer := source.Offer{Tools: []source.Tool{tool(long+"1", "GET /1", ""), tool(long+"2", "GET /2", ""), tool(long, "GET /3", ""), tool(fits, "GET /4", "")}}
	uncut := apply(source.Choices{}, offer)
	offers, _ := source.Choices{Prefix: "gh_"}.Apply(offer)
	var cut []string
	for i, offer := range offers {
		declared, want := offer.(raw.Tool).Declared, uncut[i:i+1]
		if uncut[i] == fits {
			want = nil
		}
		if name := declared.GetName(); !schema.PortableName("gh_"+name) || slices.Contains(cut, name) || !slices.Equal(declared.GetAliases(), want) {
			t.Errorf("%q became %q, with the aliases %q", uncut[i], name, declared.GetAliases())
		}
		cut = append(cut, declared.GetName())
	}
	got := apply(source.Choices{
		Prefix: "gh_", Include: uncut[:3], Exclude: uncut[2:3],
		Descriptions: map[string]string{uncut[0]: "First."}, Rename: map[string]string{uncut[1]: chosen},
	}, offer)
	if diff := cmp.Diff([]string{cut[0] + " First.", chosen, cut[2] + ": left out by exclude", fits + ": left out by include"}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(uncut, apply(source.Choices{Prefix: strings.Repeat("p", 57)}, offer)); diff != "" {
		t.Errorf("behind a prefix that leaves no room: %s", diff)
	}
}

func TestRenameOntoAnotherToolPublishesNeither(t *testing.T) {
	offer := source.Offer{Tools: []source.Tool{tool("drop", "DELETE /pet", ""), tool("get", "GET /pet", ""), tool("list", "GET /pets", "")}}
	got := apply(source.Choices{Rename: map[string]string{"drop": "get"}}, offer)
	if diff := cmp.Diff([]string{"list", "get: after rename it would name both DELETE /pet and GET /pet"}, got); diff != "" {
		t.Error(diff)
	}
}
