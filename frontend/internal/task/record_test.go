package task

import (
	"context"
	"encoding/base64"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/subscribe"
)

// TestMain makes the property test the same on each run, unless a flag says otherwise.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

func event(e *pb.Event) *pb.CallToolResponse {
	return &pb.CallToolResponse{Kind: &pb.CallToolResponse_Event{Event: e}}
}

// reports are all that an instance may say of a run.
var reports = map[string]func() *pb.TaskReport{
	"starting":   func() *pb.TaskReport { return &pb.TaskReport{Starting: true} },
	"checkpoint": func() *pb.TaskReport { return &pb.TaskReport{Checkpoint: []byte("step")} },
	"released":   func() *pb.TaskReport { return &pb.TaskReport{Released: true} },
	"result": func() *pb.TaskReport {
		return &pb.TaskReport{Outcome: &pb.CallToolResponse{Kind: &pb.CallToolResponse_Result{Result: &pb.ToolResult{}}}}
	},
	"question": func() *pb.TaskReport {
		asked := &pb.InputRequired{Requests: []byte(`{"k":{"method":"roots/list"}}`)}
		return &pb.TaskReport{Outcome: event(&pb.Event{Kind: &pb.Event_InputRequired{InputRequired: asked}})}
	},
}

func TestNoOrderOfEventsRunsATaskTwiceOrLetsAStaleRunChangeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &Record{Phase: Offered, Run: 1, Origin: Origin{Repeatable: rapid.Bool().Draw(t, "repeatable")}}
		r.setPart(Request, encodeRequest(&pb.CallToolRequest{Call: &pb.Call{ClientCapabilities: []byte(`{"roots":{}}`)}}))
		// holders has the instance that was let begin each run. mayRepeat says that the next run repeats no work, or may do that.
		holders, mayRepeat, saved, end := map[uint32]string{}, true, false, ""
		t.Repeat(map[string]func(*rapid.T){
			"report": func(t *rapid.T) {
				kind := rapid.SampledFrom([]string{"starting", "starting", "checkpoint", "released", "result", "question"}).Draw(t, "kind")
				report, instance := reports[kind](), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "instance")
				report.Run = max(r.Run-uint32(rapid.IntRange(0, 1).Draw(t, "behind")), 1)
				if kind != "starting" && holders[report.Run] != instance {
					t.Skip("only a run that has begun has news")
				}
				before, stale := string(wire.Marshal(r)), report.Run < r.Run || holders[r.Run] != "" && holders[r.Run] != instance
				verdict := r.take(instance, report, 1000)
				switch {
				case stale && (verdict == recorded || string(wire.Marshal(r)) != before):
					t.Fatalf("a stale run got %v, and made %s of %s", verdict, wire.Marshal(r), before)
				case verdict != recorded:
				case holders[r.Run] == "" && !mayRepeat && !saved && !r.Repeatable:
					t.Fatal("the task's work has begun a second time")
				case holders[r.Run] == "":
					holders[r.Run], mayRepeat = instance, false
				default:
					saved, mayRepeat = saved || kind == "checkpoint" && r.Phase == Running, mayRepeat || r.Phase == Asking
				}
			},
			"lose": func(*rapid.T) {
				if r.Phase == Running {
					r.interrupt(lost)
				}
			},
			"offer": func(*rapid.T) {
				r.NotBefore = time.Time{} // The pause has passed.
				r.Offer()
			},
			"withdraw": func(*rapid.T) { r.Withdraw(r.Run) },
			"answer":   func(*rapid.T) { r.Answer(map[string]jsontext.Value{r.clientKey("k"): jsontext.Value("{}")}, 1000) },
			"cancel": func(t *rapid.T) {
				if rapid.IntRange(0, 9).Draw(t, "rarely") == 0 {
					r.Cancel()
				}
			},
			"": func(t *rapid.T) {
				if now := string(wire.Marshal(r)); end != "" && now != end {
					t.Fatalf("the task had ended as %s, and is now %s", end, now)
				} else if r.Phase.Over() {
					end = now
				} else if r.Losses > maxLosses || r.Handovers > maxHandovers {
					t.Fatalf("the task goes on as %s", now)
				}
			},
		})
	})
}

func TestTaskGoesOnAfterTwentyHandoversAndNoMore(t *testing.T) {
	r := &Record{Phase: Offered, Run: 1, Origin: Origin{Repeatable: true}}
	for handovers := 1; handovers <= 21; handovers++ {
		r.take("a", &pb.TaskReport{Run: r.Run, Starting: true}, 1000)
		r.take("a", &pb.TaskReport{Run: r.Run, Released: true}, 1000)
		if goesOn := r.Offer(); goesOn != (handovers <= 20) || goesOn == r.Phase.Over() {
			t.Fatalf("after %d handovers the task is %s", handovers, wire.Marshal(r))
		}
	}
}

func newKeeper(t *testing.T) *Keeper {
	keys, err := seal.NewKeys([]string{strings.Repeat("s", 32)})
	if err != nil {
		t.Fatal(err)
	}
	return New(Options{
		Keys: keys, Hub: subscribe.NewHub(subscribe.NewMemoryBus()), MemoryBytes: 1 << 20, Happened: func(*Record, Event) {},
		Lease: time.Second, TTL: time.Hour, MaxPerCaller: 1, MaxMessageBytes: 1000,
	})
}

// plant stores a record's JSON as another release would have.
func plant(t *testing.T, k *Keeper, record string, parts map[Part][]byte) {
	key, sealed := keyOf("the-id"), map[Part][]byte{}
	for name, value := range parts {
		sealed[name] = k.Keys.Seal(value, time.Time{}, "task-part", key, string(name))
	}
	err := k.store.save(t.Context(), write{key: key, revision: "1", record: k.Keys.Seal([]byte(record), time.Time{}, "task-record", key), parts: sealed})
	if err != nil {
		t.Fatal(err)
	}
}

func formatOne(t *testing.T) string {
	text, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRecordOfFormatOneOpensWholeAndKeepsWhatALaterReleaseHasAdded(t *testing.T) {
	k, stored := newKeeper(t), jsontext.Value(formatOne(t))
	request, _ := base64.StdEncoding.DecodeString("EgNqb2IaB3siYSI6MX0=")
	plant(t, k, string(stored), map[Part][]byte{"request": request, "questions": []byte(`{"k":{"method":"roots/list"}}`)})
	r, err := k.Load(t.Context(), "the-id", Request, Questions)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := wire.Sorted(wire.Marshal(r)), wire.Sorted(stored); string(got) != string(want) || !strings.Contains(string(r.Unknown), "later") || strings.Contains(string(r.Unknown), ",") {
		t.Errorf("the record is written again as\n%s, want\n%s\nIt does not know %s", got, want, r.Unknown)
	}
	if got := r.Request(); got.GetName() != "job" || string(got.GetArguments()) != `{"a":1}` || r.Questions()["k.2"].Method != "roots/list" {
		t.Errorf("the parts are %v and %v", got, r.Questions())
	}
}

func TestRecordOfALaterFormatIsLeftAlone(t *testing.T) {
	k := newKeeper(t)
	plant(t, k, strings.Replace(formatOne(t), `"format": 1`, `"format": 2`, 1), nil)
	if _, err := k.Change(t.Context(), "the-id", (*Record).Cancel); !errors.Is(err, errUnreadable) {
		t.Errorf("a change of it gives %v", err)
	}
	verdicts, err := k.Report(t.Context(), "jobs", "a", []*pb.TaskReport{{Id: "the-id", Run: 2, Released: true}})
	if found, _ := k.store.load(t.Context(), keyOf("the-id"), nil, 0); err != nil || verdicts[0].GetKind() != sendAll || found.revision != "1" {
		t.Errorf("a report gives %v and %v, and leaves the revision %q", verdicts, err, found.revision)
	}
}

func TestOnlyATasksOwnBackendCanReportIt(t *testing.T) {
	k := newKeeper(t)
	ctx, stop := context.WithCancel(t.Context())
	stop() // Nothing runs the bus, so nothing is announced.
	draft := k.Draft(Origin{Backend: "jobs"})
	first := &pb.TaskReport{Id: draft.ID, Run: 1, Starting: true, Request: &pb.CallToolRequest{Task: k.RunOf(draft)}}
	forged := &pb.TaskReport{Id: "another", Run: 1, Starting: true, Request: first.GetRequest()}
	for _, c := range []struct {
		backend string
		report  *pb.TaskReport
		want    pb.TaskVerdictKind
	}{{"other", first, refused}, {"jobs", forged, refused}, {"jobs", first, recorded}, {"other", &pb.TaskReport{Id: draft.ID, Run: 1, Released: true}, refused}} {
		if verdicts, err := k.Report(ctx, c.backend, "a", []*pb.TaskReport{c.report}); err != nil || verdicts[0].GetKind() != c.want {
			t.Errorf("%s reports %.8s: got %v and %v, want %v", c.backend, c.report.GetId(), verdicts, err, c.want)
		}
	}
	if r, err := k.Load(ctx, draft.ID); err != nil || r.Phase != Running {
		t.Errorf("the record is %+v, with the error %v", r, err)
	}
}
