// Package stdio frames messages as lines on standard input and output.
package stdio

import (
	"bufio"
	"errors"
	"io"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// Line is a line of input, without its surrounding white space.
type Line struct {
	Data []byte
	// TooLong marks a line over the limit, of which Data is only the start, and End only the end.
	TooLong bool
	End     []byte
}

// endBytes is how much of its end a line that is too long keeps.
const endBytes = 1024

// ReadLines sends the lines that are not blank until the input ends or stop is
// closed, then closes lines.
func ReadLines(in io.Reader, limit int, lines chan<- Line, stop <-chan struct{}) {
	defer close(lines)
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		line, err := readLine(reader, limit)
		if len(line.Data) > 0 || line.TooLong {
			select {
			case lines <- line:
			case <-stop:
				return
			}
		}
		if err != nil {
			return
		}
	}
}

func readLine(reader *bufio.Reader, limit int) (line Line, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = reader.ReadSlice('\n')
		if line.TooLong = line.TooLong || len(line.Data)+len(part) > limit+len("\ufeff\r\n"); !line.TooLong || line.Data == nil {
			line.Data = append(line.Data, part...)
		}
		line.End = lastBytes(append(line.End, lastBytes(part)...))
	}
	line.Data = wire.Trim(line.Data)
	line.TooLong = line.TooLong || len(line.Data) > limit
	return line, err
}

func lastBytes(data []byte) []byte { return data[max(len(data)-endBytes, 0):] }

// Output is the stream that all requests share.
type Output struct {
	// Broken is closed once a write has failed.
	Broken chan struct{}

	mu  sync.Mutex
	out io.Writer
	err error
}

// NewOutput returns a stream that writes to out.
func NewOutput(out io.Writer) *Output { return &Output{Broken: make(chan struct{}), out: out} }

// Send implements [wire.Stream].
func (o *Output) Send(messages ...wire.Outgoing) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, message := range messages {
		if o.err != nil {
			break
		}
		if o.err = wire.WriteLine(o.out, message); o.err != nil {
			close(o.Broken)
		}
	}
	return o.err
}
