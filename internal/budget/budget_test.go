package budget

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

// crowd takes room for messages of one size until there is none.
func crowd(b *Budget, kind Kind, size int) (holds []*Hold) {
	for {
		hold := b.Hold()
		if !hold.Try(kind, size) {
			return holds
		}
		holds = append(holds, &hold)
	}
}

func TestLargeMessagesLeaveRoomForSmallerOnesAndForResults(t *testing.T) {
	b := New(256*mib, 1024)
	for _, kind := range []Kind{Request, Adapted, Result} {
		if len(crowd(b, kind, 15*mib)) < 4 {
			t.Errorf("kind %d has room for fewer than four large messages", kind)
		}
	}
	if len(crowd(b, Request, 100<<10)) == 0 {
		t.Error("a request of 100 KiB has no room")
	}
	for size := mib; size > window; size /= 2 {
		crowd(b, Request, size)
		crowd(b, Result, size)
	}
	if room := len(crowd(b, Request, 1<<10)); room < 32_000 || b.Used() > 256*mib {
		t.Errorf("%d small requests have room, and %d bytes are used", room, b.Used())
	}
}

func TestNoLimitIsTooLowForOneCall(t *testing.T) {
	hold := New(1, 1024).Hold()
	for _, kind := range []Kind{Request, Adapted, Result} {
		if !hold.Try(kind, 16*mib) || hold.Try(kind, 16*mib) {
			t.Errorf("kind %d does not have room for exactly one message", kind)
		}
	}
}

func TestRequestWaitsBrieflyAndAResultForAsLongAsOthersAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(16*mib, 1024)
		served := func(kind Kind) (count int) {
			results := make(chan error)
			for range 20 {
				go func() {
					hold := b.Hold()
					err := hold.Take(t.Context(), kind, 15*mib)
					if err == nil {
						time.Sleep(900 * time.Millisecond)
					}
					hold.Release()
					results <- err
				}()
			}
			for range 20 {
				if err := <-results; err == nil {
					count++
				} else if !errors.Is(err, ErrNoRoom) {
					t.Error(err)
				}
			}
			return count
		}
		if requests, results := served(Request), served(Result); requests != 3 || results != 20 {
			t.Errorf("%d requests and %d results had room, want 3 and 20", requests, results)
		}
		crowd(b, Result, 15*mib)
		if results := served(Result); results != 0 {
			t.Errorf("%d results had room behind one that stalls", results)
		}
	})
}

func TestAnswersThatWaitLeaveSomeOfABackendsCallsToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(16*mib, 1024)
		crowd(b, Result, 15*mib)
		refused := make(chan error, 1024)
		for range cap(refused) {
			go func() { refused <- new(b.Hold()).Take(t.Context(), Result, 15*mib) }()
		}
		if synctest.Wait(); len(refused) != 128 {
			t.Errorf("%d answers were refused at once, want 128", len(refused))
		}
	})
}

func TestLargeMessagesAreDecodedInTurnsAndSmallOnesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(256*mib, 1024)
		turns := make(chan func(), 2)
		for range cap(turns) {
			go func() { turns <- b.Decoding().Take(15 * mib) }()
		}
		if synctest.Wait(); len(turns) != 1 {
			t.Fatalf("%d have their turn", len(turns))
		}
		b.Decoding().Take(100 << 10)()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := b.Decoding().Wait(ctx, mib); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a call that ended while it waited got the error %v", err)
		}
		(<-turns)()
		(<-turns)()
	})
}

func TestRandomUseStaysWithinTheLimitAndLeavesNothingHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 256 * mib
		b := New(limit, 1024)
		var users sync.WaitGroup
		for user := range uint64(300) {
			random := rand.New(rand.NewPCG(1, user))
			pause := func() time.Duration { return time.Duration(random.IntN(3000)) * time.Millisecond }
			users.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 4*pause())
				defer cancel()
				hold := b.Hold()
				defer hold.Release()
				for _, kind := range []Kind{Request, Adapted, Result} {
					size := 16 * mib >> random.IntN(14)
					if hold.Take(ctx, kind, size) == nil && random.IntN(4) == 0 {
						hold.Return(kind, size)
					}
					if used := b.Used(); used > limit {
						t.Errorf("%d bytes are used", used)
					}
					time.Sleep(pause())
				}
			})
		}
		users.Wait()
		if b.held != [kinds]int{} || b.waiting.Len() != 0 {
			t.Errorf("%v is held, and %d wait", b.held, b.waiting.Len())
		}
	})
}

func TestReadHoldsWhatItReturns(t *testing.T) {
	const limit = mib
	for _, size := range []int{0, 100, 16 << 10, 16<<10 + 1, limit, 2 * limit} {
		for _, length := range []int64{int64(size), int64(size / 2), -1} {
			b := New(256*mib, 1024)
			hold := b.Hold()
			message, err := hold.Read(t.Context(), Request, strings.NewReader(strings.Repeat("x", size)), length, limit)
			if want := min(size, limit+1); err != nil || len(message) != want || b.Used() != want {
				t.Errorf("%d bytes, declared as %d: read %d and held %d, with the error %v", size, length, len(message), b.Used(), err)
			}
		}
	}
}

func TestSmallMessageThatStallsHoldsNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(256*mib, 1024)
		body, sender := io.Pipe()
		defer sender.Close()
		for _, length := range []int64{16 << 10, -1, mib} {
			hold := b.Hold()
			go func() { _, _ = hold.Read(t.Context(), Request, body, length, 16*mib) }()
		}
		if synctest.Wait(); b.Used() != mib {
			t.Errorf("%d bytes are used, want only those of the large one", b.Used())
		}
	})
}

func TestDefaultFollowsTheRuntimesMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	without := Default()
	debug.SetMemoryLimit(512 * mib)
	if with := Default(); without != 256*mib || with != 64*mib {
		t.Errorf("the default is %d without a limit, and %d under 512 MiB", without, with)
	}
}
