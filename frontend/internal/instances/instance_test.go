package instances

import (
	"errors"
	"testing"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// A sweep asks once for each of an instance's tasks, and gives up those for which the answer is no.
func TestInstanceAnswersUntilItsFirstConnectionHasFailed(t *testing.T) {
	silent := testenv.Listen(t, testenv.AnyPort)
	defer silent.Close()
	instance := (&Dialer{MaxMessageBytes: 1 << 20, Budget: &budget.Budget{}}).New(Target{Address: silent.Addr().String()})
	defer instance.Close()
	for range 3 {
		if !instance.Answers() {
			t.Fatalf("an instance that is %s for the first time counts as gone", instance.Health())
		}
	}
	silent.Close()
	testenv.Eventually(t, func() error {
		if instance.Answers() {
			return errors.New("an instance that refuses connections counts as answering")
		}
		return nil
	})
}
