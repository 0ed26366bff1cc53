package contract

import (
	"bytes"
	"slices"
)

// holderMark comes before the instance's id at the end of a state. A frontend that does not know it passes it on unread.
const holderMark = "\x00mcpfront-instance="

// HoldState returns a call's state for an instance that must get the call's next round itself.
func HoldState(state []byte, instanceID string) []byte {
	return slices.Concat(state, []byte(holderMark+instanceID))
}

// SplitState is the inverse of [HoldState]. The id is empty if any instance may get the next round.
func SplitState(held []byte) (state []byte, instanceID string) {
	at := bytes.LastIndex(held, []byte(holderMark))
	if at < 0 || CheckName(string(held[at+len(holderMark):]), MaxName) != nil {
		return held, ""
	}
	return held[:at], string(held[at+len(holderMark):])
}
