package budget

import (
	"bytes"
	"context"
	"io"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// pause is a reader that ends after a while, and yields nothing.
type pause time.Duration

func (p pause) Read([]byte) (int, error) {
	time.Sleep(time.Duration(p))
	return 0, io.EOF
}

// readAtOnce reads bodies of unknown length side by side, each of which pauses
// halfway. It returns the most bytes that were held.
func readAtOnce(t *testing.T, b *Budget, kind Kind, count, size int, delay time.Duration) (peak int) {
	var readers sync.WaitGroup
	half, used := make([]byte, size/2), make(chan int, count)
	for range count {
		readers.Go(func() {
			hold := b.Hold()
			defer hold.Release()
			body := io.MultiReader(bytes.NewReader(half), pause(delay), bytes.NewReader(half), readerFunc(func([]byte) (int, error) {
				used <- b.Used()
				return 0, io.EOF
			}))
			if message, err := hold.Read(t.Context(), kind, body, -1, 16*mib); err != nil || len(message) != size {
				t.Errorf("read %d of %d bytes, with the error %v", len(message), size, err)
			}
		})
	}
	readers.Wait()
	close(used)
	for held := range used {
		peak = max(peak, held)
	}
	return peak
}

func TestSlowBodiesOfUnknownLengthLeaveRoomForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { readAtOnce(t, New(256*mib, 1024), Adapted, 100, 200_000, time.Minute) })
}

func TestBodyOfUnknownLengthPassesBesideOthersUnderALowLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, sizes := range [][2]int{{20_000, 20_000}, {8 * mib, 20_000}} {
			b := New(32*mib, 1024)
			new(b.Hold()).Received(Request, sizes[0])
			readAtOnce(t, b, Request, 1, sizes[1], 0)
		}
	})
}

func TestBodyOfUnknownLengthNeedsNoRoomForTheLargestMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(256*mib, 1024)
		new(b.Hold()).Received(Request, 90_000_000)
		readAtOnce(t, b, Request, 1, 300_000, 0)
	})
}

func TestADozenHalfReadBodiesLeaveHalfOfTheirShare(t *testing.T) {
	b, rooms := New(32*mib, 1024), []*Growing{}
	noWaiting, cancel := context.WithCancel(t.Context())
	cancel()
	for range 12 {
		room := new(b.Hold()).Growing(Adapted, 16*mib)
		if err := room.Reach(noWaiting, 70_000); err != nil {
			t.Fatal(err)
		}
		rooms = append(rooms, room)
	}
	for _, room := range rooms {
		for size := 70_000; room.Reach(noWaiting, size) == nil; {
			size += 1000
		}
	}
	if b.Used() > 4*mib {
		t.Errorf("they hold %d bytes of a share of 8 MiB", b.Used())
	}
}

func TestGrowingBodiesAllFinishWithinTheirShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Under the lower limits, one message of the largest size is more than the share.
		for limit, most := range map[int]int{256 * mib: 64 * mib, 32 * mib: 20 * mib, 1: 16*mib + 1} {
			b := New(limit, 1024)
			if peak := readAtOnce(t, b, Adapted, 12, 10*mib, time.Second); peak > most || b.Used() != 0 {
				t.Errorf("under a limit of %d, %d bytes were held, and %d still are", limit, peak, b.Used())
			}
		}
	})
}
