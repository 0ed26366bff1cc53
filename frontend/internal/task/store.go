package task

import (
	"context"
	"errors"
	"time"
)

var (
	errChanged = errors.New("the record has changed since it was read")
	errTooMany = errors.New("the caller has too many unfinished tasks")
	errFull    = errors.New("without Redis, tasks are kept in memory, and the unfinished ones hold all that max_bytes_in_flight allows; try again later")
)

// store holds sealed records, and knows when each unfinished one is due. Each method is atomic.
type store interface {
	// load returns [ErrMissing] if there is no such record. It makes an unfinished one due after lease if that time has been lost.
	load(ctx context.Context, key string, parts []Part, lease time.Duration) (stored, error)
	// save returns errChanged, errTooMany or errFull if it has written nothing.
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
	// keepFinished bounds the owner's finished tasks. Those that finished first are removed.
	keepFinished int
}
