package task

import (
	"context"
	"errors"
	"time"
)

var (
	errChanged = errors.New("the record has changed since it was read")
	errTooMany = errors.New("the caller has too many unfinished tasks")
)

// store holds sealed records, and knows when each unfinished one is due. Each method is atomic.
type store interface {
	// load returns [ErrMissing] if there is no such record. If the store has lost the time
	// at which an unfinished record is due, as Redis may by evicting one key, load makes it due after lease.
	load(ctx context.Context, key string, parts []Part, lease time.Duration) (stored, error)
	// save returns errChanged, errTooMany or [ErrFull] if it has written nothing.
	save(ctx context.Context, w write) error
	// renew reports for each key whether its holder is the one at the same place
	// in holders. It makes those of them that are leased due after lease.
	renew(ctx context.Context, keys, holders []string, lease time.Duration) ([]bool, error)
	// due returns the keys whose time is up.
	due(ctx context.Context, limit int) ([]string, error)
	// count returns the number of each backend's unfinished tasks.
	count(ctx context.Context, backends []string) (map[string]int, error)
}

// stored is a record as it was read.
type stored struct {
	revision string
	record   []byte
	// parts holds those that were asked for and exist.
	parts map[Part][]byte
	// overdue is above zero if the record's time is up.
	overdue time.Duration
}

// write is one change of a record.
type write struct {
	key string
	// previous is the revision that is replaced, or empty for a new record.
	previous, revision string
	owner, backend     string
	record             []byte
	// parts are those that have changed. One that is nil is removed.
	parts map[Part][]byte
	// holder names the run that an instance holds, if one does, and leased says that the run must be renewed.
	holder string
	leased bool
	// over says that the task has finished. Otherwise due is when a sweep is to look at it.
	over          bool
	due, lifetime time.Duration
	// limit, unless it is zero, refuses the write if the owner has that many other unfinished tasks.
	limit int
	// refusable says that a store which is short of room may refuse the write. What an instance reports of a running task must be kept.
	refusable bool
	// pinned is how long a finished record must not make room for others. Its instance may not have heard of the end, and would record the task again.
	pinned time.Duration
	// keepFinished bounds the owner's finished tasks. Those that finished first are removed.
	keepFinished int
}
