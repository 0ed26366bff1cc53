package search

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func find(tools []Tool, query string, limit int) (names []string) {
	var corpus Corpus
	corpus.Add(NewIndex(tools), make([]int32, len(tools)))
	for _, number := range corpus.Rank(query, limit, []bool{true}) {
		names = append(names, tools[number].Name)
	}
	return names
}

func TestEachPartOfAToolIsFound(t *testing.T) {
	tools := []Tool{
		{Name: "getHTTPServerURLs"},
		{Name: "readConfigMap"},
		{Name: "cronjob_stop"},
		{Name: "titled", Title: "Quarterly report"},
		{Name: "described", Description: "Cancels running subscriptions at the café, also on GitHub."},
		{Name: "parameter", InputSchema: []byte(`{"properties":{"shippingAddress":{"description":"Where the parcel goes"}}}`)},
		{Name: "values", InputSchema: []byte(`{"properties":{"a":{"items":{"enum":["DARK_ROAST",7]}},"b":{"anyOf":[{"const":"decaf"}]}}}`)},
		{Name: "nested", InputSchema: []byte(`{"properties":{"properties":{"properties":{"toleration":{"$ref":"#/$defs/t"}}}},"$defs":{"t":{"title":"Taint"}}}`)},
		{Name: "chinese", Description: "查询商品的库存数量"},
		{Name: "japanese", Description: "ユーザーの注文をキャンセルします"},
		{Name: "korean", Description: "날씨를 조회합니다"},
		{Name: "russian", Description: "Проверить Баланс"},
		{Name: "deleteInvoice", Backend: "billing"},
		{Name: "createInvoice"},
		{Name: "whoami"},
	}
	for query, want := range map[string]string{
		"http": "getHTTPServerURLs", "server": "getHTTPServerURLs", "url": "getHTTPServerURLs", "ＨＴＴＰ": "getHTTPServerURLs",
		"config maps": "readConfigMap", "configmaps": "readConfigMap", "cron job": "cronjob_stop", "CronJobs": "cronjob_stop",
		"reports": "titled", "cancelling a subscription": "described", "CAFE": "described", "github": "described",
		"shipped": "parameter", "parcel": "parameter", "roast": "values", "decaf": "values", "tolerations": "nested", "taint": "nested",
		"库存还有多少": "chinese", "库": "chinese", "注文のキャンセル": "japanese", "ｷｬﾝｾﾙ": "japanese", "날씨": "korean", "баланс": "russian",
		"who am I?": "whoami", "billing": "deleteInvoice", "remove the invoice": "deleteInvoice", "add an invoice": "createInvoice",
		"": "", "the of it": "", "zebra": "", "object properties type": "nested", "\xff?!": "",
	} {
		if got := strings.Join(find(tools, query, 1), ""); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestHiddenToolsAndTheSplitIntoIndexesChangeNoRank(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(count int) (text string) {
		for range count {
			text += fmt.Sprintf("w%c%c ", 'a'+random.IntN(5), 'a'+random.IntN(5))
		}
		return text
	}
	for range 30 {
		var all, shown []Tool
		var corpus Corpus
		for range 4 {
			tools := make([]Tool, random.IntN(300))
			groups := make([]int32, len(tools))
			for i := range tools {
				tools[i], groups[i] = Tool{Name: fmt.Sprint(text(2), len(all)+i), Description: text(random.IntN(9))}, int32(random.IntN(3)-1)
				if groups[i] == 1 {
					shown = append(shown, tools[i])
				}
			}
			all = append(all, tools...)
			corpus.Add(NewIndex(tools), groups)
		}
		query := text(3)
		var got []string
		for _, number := range corpus.Rank(query, 10, []bool{false, true}) {
			got = append(got, all[number].Name)
		}
		if want := find(shown, query, 10); len(want) < 10 || !slices.Equal(got, want) {
			t.Fatalf("%q finds\n%q, and among the visible tools alone\n%q", query, got, want)
		}
	}
}

func TestToolsFarApartInAnIndexAreFound(t *testing.T) {
	tools := slices.Repeat([]Tool{{Name: "filler"}}, 20_000)
	tools[3].Name, tools[200].Name, tools[19_999].Name = "rare_a1", "rare_b1", "rare_c1"
	if got := find(tools, "rare", 5); len(got) != 3 || !slices.Contains(got, "rare_b1") || !slices.Contains(got, "rare_c1") {
		t.Errorf("found %q", got)
	}
}

func TestAQueryIsBounded(t *testing.T) {
	var long strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&long, "w%d ", i)
	}
	if wishes := parse(long.String()); len(wishes) != maxWishes {
		t.Errorf("the query has %d terms", len(wishes))
	}
}
