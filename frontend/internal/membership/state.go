// Package membership is one replica's table of the fleet's instances. It does no
// I/O and takes no lock: its one owner tells it what happened, and asks it what to do.
//
// What the table is told may be late and in any order, so it follows three rules:
//
//   - An instance stays while something vouches for it: its own renewal, its lease
//     in Redis, or its answer to a probe.
//   - Only the instance says which manifest it has now. Redis supplies the first one,
//     and a later difference only makes the table ask.
//   - An instance that has deregistered is not believed to be back for one lease.
package membership

// State is where an instance stands on this replica.
type State uint8

// The states.
const (
	// Absent is an instance that is not in the table.
	Absent State = iota
	// Joining is one that Redis names, but whose manifest is not at hand.
	Joining
	// Live is one that something vouches for. It is listed, and gets calls.
	Live
	// Suspect is one that nothing vouches for. It is probed, and still gets calls.
	Suspect
	// Lapsed is one that failed a probe too. It gets no calls.
	Lapsed
	// Left is one that deregistered less than a lease ago. It may notify, but not register.
	Left
	// Gone is one that deregistered earlier. It may notify, or register again.
	Gone
)

func (s State) String() string {
	return [...]string{"absent", "joining", "live", "suspect", "lapsed", "left", "gone"}[s]
}

// HasManifest reports whether an instance in this state has a manifest in the table.
func (s State) HasManifest() bool { return s == Live || s == Suspect || s == Lapsed }

// Departed reports whether an instance in this state has deregistered.
func (s State) Departed() bool { return s == Left || s == Gone }

type event uint8

const (
	// named means that Redis has the instance's record, but not its manifest.
	named event = iota
	// described means that the instance's manifest is at hand.
	described
	vouchedFor
	notVouchedFor
	probeFailed
	deregistered
	// timeUp means that the instance has been in its state for as long as that allows.
	timeUp
)

// transitions holds every change of state. Any other event leaves the state as it is.
var transitions = map[State]map[event]State{
	Absent:  {named: Joining, described: Live, deregistered: Left},
	Joining: {described: Live, deregistered: Left, timeUp: Absent},
	Live:    {notVouchedFor: Suspect, deregistered: Left},
	Suspect: {vouchedFor: Live, probeFailed: Lapsed, deregistered: Left},
	Lapsed:  {vouchedFor: Live, deregistered: Left, timeUp: Absent},
	Left:    {timeUp: Gone},
	Gone:    {timeUp: Absent},
}
