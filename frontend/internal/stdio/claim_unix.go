//go:build unix

package stdio

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Claim returns the real standard output, and points descriptor 1 at standard
// error for good. No library, C code or child process can then write to it.
func Claim() (*os.File, error) {
	kept, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.Dup2(2, 1)
	}
	if err != nil {
		return nil, fmt.Errorf("take over standard output: %w", err)
	}
	return os.NewFile(uintptr(kept), "stdout"), nil
}
