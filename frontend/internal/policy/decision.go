package policy

// Step is the part of a policy that decides.
type Step string

// The steps, in the order in which a call takes them.
const (
	Set         Step = "set"
	Require     Step = "require"
	GuardCall   Step = "guard_call"
	Confirm     Step = "confirm"
	GuardResult Step = "guard_result"
	Omit        Step = "omit"
	Cap         Step = "max_result_bytes"
)

// Ruling is what a step has decided.
type Ruling string

// The rulings.
const (
	Allowed Ruling = "allowed"
	// Changed says that the step has set or replaced arguments, or replaced or shortened the result.
	Changed Ruling = "changed"
	Asked   Ruling = "asked"
	Refused Ruling = "refused"
	// Failed says that the step could not decide, which lets nothing through either.
	Failed Ruling = "failed"
)

// Decision is one step of one policy for one call. It holds nothing that a client wrote, so it can label a metric.
type Decision struct {
	Policy string
	Step   Step
	Ruling Ruling
}
