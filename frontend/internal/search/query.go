package search

import (
	"slices"
	"strings"
)

// The limits on a query. What lies beyond them is passed over.
const (
	maxQueryBytes = 4 << 10
	maxWishes     = 128
	// maxPaired is the number of wishes beyond which neighbours are no longer tried as one word.
	maxPaired = 16
)

// These say what a guess counts for, beside a word that the query has.
const (
	// pairWeight is for two neighbours written as one word.
	pairWeight = 0.4
	// listWeight is for the word "list", if the subject of the query is in the plural.
	listWeight = 0.5
	// askingWeight is for the word "get", if the query is a question.
	askingWeight = 1
)

// wish is one term that a query asks for.
type wish struct {
	term   term
	weight float64
}

// parse returns each term of a query once.
func parse(query string) (wishes []wish) {
	stems := stemmer{}
	add := func(text string, weight float64) {
		wanted := stems.term(text)
		if i := slices.IndexFunc(wishes, func(w wish) bool { return w.term == wanted }); i >= 0 {
			wishes[i].weight = max(wishes[i].weight, weight)
		} else if len(wishes) < maxWishes {
			wishes = append(wishes, wish{wanted, weight})
		}
	}
	var before word
	var stopped []string
	// The subject is the first run of words after any verb, such as "config maps" in "show the config maps of the shops".
	afterVerb, afterSubject := true, false
	for w := range words(query[:min(len(query), maxQueryBytes)]) {
		if w.text == "all" && afterVerb && !w.glued {
			// "List all users" asks for no more than "list users" does.
			before = word{}
			continue
		}
		if len(wishes) == 0 && (w.text == "what" || w.text == "which") {
			add("get", askingWeight)
		}
		if stopWords[w.text] {
			stopped = append(stopped, w.text)
			afterSubject = afterSubject || !afterVerb
		} else {
			add(w.text, 1)
			if afterVerb = synonyms[stems.term(w.text)] != nil; !afterVerb && !afterSubject && looksPlural(w.text) {
				add("list", listWeight)
			}
		}
		if before.joins(w) && (w.glued || len(wishes) < maxPaired && !stopWords[before.text] && !stopWords[w.text]) {
			add(before.text+w.text, pairWeight)
		}
		before = w
	}
	if len(wishes) == 0 && len(stopped) > 1 {
		// "Who am I" is the name of a tool.
		add(strings.Join(stopped, ""), 1)
		add(stopped[0]+stopped[1], 1)
	}
	return wishes
}
