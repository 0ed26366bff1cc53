package raw

import (
	"context"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// A frozen instance finds such an offer when it wakes, while another instance runs the task.
func TestRunWhoseOfferWasGivenUpDoesNotBegin(t *testing.T) {
	b, err := New("jobs")
	if err != nil {
		t.Fatal(err)
	}
	givenUp, giveUp := context.WithCancel(t.Context())
	giveUp()
	for range 100 {
		_, run := NewInstance(b, nil, nil, 0).newTask(givenUp, &pb.CallToolRequest{Task: &pb.TaskRun{Run: 2, Ttl: durationpb.New(time.Hour)}}, &pb.Tool{})
		if run.start() == nil {
			t.Fatal("the run may begin, though no frontend has recorded it")
		}
	}
}
