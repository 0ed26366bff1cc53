package task

import (
	"testing"
	"time"
)

func TestRunIsLostOnlyAfterASilenceThatThisReplicaHasWitnessed(t *testing.T) {
	const s = time.Second
	k := &Keeper{Options: Options{Lease: 2 * s, CrashGrace: 5 * s}}
	for name, c := range map[string]struct {
		overdue, attentive time.Duration
		answers, lost      bool
	}{
		"its instance has gone":                   {overdue: 1, attentive: 3 * s, lost: true},
		"its instance answers":                    {overdue: 4 * s, attentive: time.Hour, answers: true},
		"its instance answers, and never reports": {overdue: 6 * s, attentive: time.Hour, answers: true, lost: true},
		"its instance is still reconnecting":      {overdue: time.Hour, attentive: 4 * s},
		"its instance has not come back":          {overdue: time.Hour, attentive: 6 * s, lost: true},
		"its instance has only just come back":    {overdue: time.Hour, attentive: 6 * s, answers: true},
	} {
		if got := k.isLost(c.overdue, c.attentive, c.answers); got != c.lost {
			t.Errorf("%s: lost is %t", name, got)
		}
	}
}
