package stdio

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// Claim returns the real standard output, and makes standard error the
// process's standard output for good. A writer that kept the old os.Stdout
// finds it closed.
func Claim() (*os.File, error) {
	var kept windows.Handle
	process, old := windows.CurrentProcess(), os.Stdout
	err := cmp.Or(
		windows.DuplicateHandle(process, windows.Handle(old.Fd()), process, &kept, 0, false, windows.DUPLICATE_SAME_ACCESS),
		windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(os.Stderr.Fd())),
	)
	if err != nil {
		return nil, fmt.Errorf("take over standard output: %w", err)
	}
	os.Stdout = os.Stderr
	return os.NewFile(uintptr(kept), "stdout"), old.Close()
}
