package search

import "strings"

// stopWords say nothing of what a request is about.
var stopWords = setOf(`a about also am an and any are as at be been being but by called can could d did do does doing for from had has have having he
	hello her here hers hi him his how i if in into is it its just kindly let like ll m may me might mine must my myself named need of on or our ours
	please re s shall she should so some such t than thank thanks that the their theirs them then there these they this those to too us ve very
	want was we were what when where which while who whom whose why will with would you your yours`)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for text := range strings.FieldsSeq(list) {
		set[text] = true
	}
	return set
}

// verbs has the words with which people ask for the usual operations of an API, and those with which APIs name them.
var verbs = []struct {
	asked, named string
	// weight is what the named ones count for, beside the word that was asked with.
	weight float32
}{
	{reading, "get read fetch retrieve describe show", 1},
	{reading, "list", 0.7},
	{"list enumerate", "list all", 0.6},
	{"search find query lookup", "search find query lookup", 0.6},
	{"create add make new insert", "create add insert", 0.8},
	{"update change edit modify patch replace set", "update edit modify patch replace", 0.8},
	{"delete remove drop erase destroy", "delete remove drop", 0.8},
}

const reading = "get read fetch retrieve show view display describe see details"

type synonym struct {
	term   term
	weight float32
}

// synonyms has, for the term of each verb that people ask with, the terms that may stand for it.
var synonyms = func() map[term][]synonym {
	stems, all := stemmer{}, map[term][]synonym{}
	for _, group := range verbs {
		for asked := range strings.FieldsSeq(group.asked) {
			for named := range strings.FieldsSeq(group.named) {
				if named != asked {
					all[stems.term(asked)] = append(all[stems.term(asked)], synonym{stems.term(named), group.weight})
				}
			}
		}
	}
	return all
}()

// looksPlural holds for "pods", but not for "access", "status" or "analysis".
func looksPlural(text string) bool {
	singular, cut := strings.CutSuffix(text, "s")
	return cut && len(singular) > 2 && !strings.ContainsAny(singular[len(singular)-1:], "sui")
}
