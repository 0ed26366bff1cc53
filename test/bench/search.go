//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

const searched = 10_000

// prose makes texts from 20,000 words, of which a few are very common, as in a language.
type prose struct{ *rand.Zipf }

func newProse() prose { return prose{rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 4, 20_000)} }

func (p prose) words(count int, between string) string {
	words := make([]string, count)
	for i := range words {
		for n := p.Uint64() + 64; n > 0; n /= 64 {
			words[i] += string([]byte{"bcdfghklmnprtvwz"[n%16], "aiou"[n/16%4]})
		}
	}
	return strings.Join(words, between)
}

// tool has a description of 30 words, and 8 parameters with 15 each.
func (p prose) tool(number int) *pb.Tool {
	var properties []string
	for i := range 8 {
		properties = append(properties, fmt.Sprintf(`"%s%d":{"type":"string","description":%q}`, p.words(1, ""), i, p.words(15, " ")))
	}
	return &pb.Tool{
		Name: fmt.Sprint(p.words(3, "_"), number), Description: p.words(30, " "),
		InputSchema: []byte(`{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`),
	}
}

// search is the job of a query, and returns the names that it finds.
func (s *server) search(query string) (j *job, names []string) {
	j, got := s.newJob(s.request("tools/call", "search_tools", fmt.Sprintf(`"name":"search_tools","arguments":{"query":%s},`, must(json.Marshal(query)))))
	var found struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
	}
	check(json.Unmarshal(got.Structured, &found))
	for _, tool := range found.Tools {
		names = append(names, tool.Name)
	}
	return j, names
}

func (s *server) wantTools(count int) {
	if published := figure(must(s.get("/metrics")), `mcpfront_catalog_entries{kind="tool"}`); published != float64(count) {
		check(fmt.Errorf("the catalog has %v tools of %d", published, count))
	}
}

// liveHeap makes garbage until the collector has run twice, and returns in KiB what that has left.
func (b *bench) liveHeap(s *server) float64 {
	metric := func(name string) float64 { return figure(must(s.get("/metrics")), name+" ") }
	list, _ := s.newJob(s.request("tools/list", "", ""))
	defer list.close()
	for runs := metric("go_gc_duration_seconds_count"); metric("go_gc_duration_seconds_count") < runs+2; {
		list.flood(1, 50*time.Millisecond)
	}
	return metric("go_memstats_next_gc_bytes") / (1 + metric("go_gc_gogc_percent")/100) / 1024
}

func (b *bench) search() {
	for _, count := range []int{4, 200} {
		heading(fmt.Sprintf("A search among 10,000 tools in %d backends: the frontend's CPU and memory", count))
		b.searchAmong(count)
		b.stopAll()
	}
}

func (b *bench) searchAmong(backends int) {
	s, text := b.startFrontend("mcpfront", "search: {}\n"), newProse()
	defer keepLeases(b.offerTools(s, backends, text.tool))()
	s.wantTools(searched)
	before := b.liveHeap(s)
	building := s.spent(func() int {
		s.search(text.words(5, " "))
		return 1000
	})
	show("the first search, which builds the indexes", series{building}, "ms")
	judge("the index, for each tool", series{(b.liveHeap(s) - before) / searched}, "KiB", 2)
	for _, length := range []int{5, 50} {
		var jobs []*job
		for range 20 {
			j, names := s.search(text.words(length, " "))
			if jobs = append(jobs, j); len(names) != 5 {
				check(fmt.Errorf("a search has found %q", names))
			}
		}
		all := b.interleave(func() float64 {
			return s.spent(func() (done int) {
				for _, j := range jobs {
					done += j.flood(1, b.span/time.Duration(len(jobs)))
				}
				return done * 1000
			})
		})
		judge(fmt.Sprintf("a query of %d words", length), all[0], "ms", 2)
	}
}

// shortening shows that omit and max_result_bytes take time in proportion to the result.
func (b *bench) shortening() {
	heading("A structured result under omit and max_result_bytes: the server's CPU, with one connection")
	var jobs []*job
	for _, r := range []largeResult{{"structured", 1}, {"structured", 10}} {
		s := b.startServing(fmt.Sprintf("mcpfront, %d MiB", r.mib), "policies: [{omit: [note], max_result_bytes: 50000}]\n")
		j, _ := s.newJob(s.request("tools/call", r.tool(), fmt.Sprintf(`"name":%q,"arguments":%s,`, r.tool(), work.Arguments)))
		if !strings.Contains(r.text(), `"note"`) || bytes.Contains(j.answer, []byte(`\"note\"`)) || !bytes.Contains(j.answer, []byte("cut short")) {
			check(fmt.Errorf("%s answers %.300s", s.name, j.answer))
		}
		jobs = append(jobs, j)
	}
	all := b.costs(1, jobs...)
	show("10 MiB / 1 MiB", all[1].over(all[0]), "")
}
