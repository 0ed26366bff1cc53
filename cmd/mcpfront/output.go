package main

import (
	"errors"
	"os"
	"sync/atomic"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/telemetry"
)

// The process's logs. Neither makes a writer wait for its reader, so every way of exiting flushes them.
var (
	stderr = telemetry.NewLog(os.Stderr)
	// audit is nil without an audit log.
	audit atomic.Pointer[telemetry.Audit]
)

var (
	errAuditUnread  = errors.New("the audit log is not being read, and no call may run unrecorded (audit)")
	errStderrUnread = errors.New("standard error is not being read, so log lines are held back or dropped")
)

// outputHealth is a frontend's Health.
func outputHealth() (refuse bool, cause error) {
	if log := audit.Load(); log != nil && log.Unread() {
		return true, errAuditUnread
	}
	if stderr.Unread() {
		return false, errStderrUnread
	}
	return false, nil
}

func flushAudit() {
	if log := audit.Load(); log != nil {
		log.Flush()
	}
}

func exit(status int) {
	stderr.Flush()
	os.Exit(status)
}
