package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"
)

const (
	// maxField bounds an event's name and id, and maxFieldName the name of a field.
	maxField     = 4 << 10
	maxFieldName = 16
	maxRetry     = 5 * time.Minute
)

// position is where a stream of events has got to. It lasts from one of the stream's connections to the next.
type position struct {
	lastID string
	// retry is how long the server wants a client to wait before it connects again, or zero.
	retry time.Duration
}

// eventReader reads server-sent events. An event's data goes into a frame, piece by piece.
type eventReader struct {
	in    *bufio.Reader
	frame *frame
	at    *position
	// afterCR says that the last line ended with a carriage return, which a line feed may follow.
	afterCR bool

	// These are the fields of the event that is being read.
	name, id string
	hasData  bool
}

// readEvents calls each with the name of every event that has data, while frame holds that data.
// It returns nil if the server has ended the stream.
func readEvents(body io.Reader, frame *frame, at *position, each func(name string)) error {
	defer frame.reset()
	r := &eventReader{in: bufio.NewReader(body), frame: frame, at: at, id: at.lastID}
	for {
		blank, err := r.readLine()
		ended := errors.Is(err, io.EOF)
		// Some servers leave the blank line after their last event out.
		if blank || ended && jsontext.Value(frame.data).IsValid(Verbatim) {
			if at.lastID = r.id; len(frame.data) > 0 || frame.lost != nil {
				each(r.name)
			}
			frame.reset()
			r.name, r.hasData = "", false
		}
		if ended {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *eventReader) readLine() (blank bool, err error) {
	var field []byte
	for {
		c, err := r.in.ReadByte()
		afterCR := r.afterCR
		r.afterCR = c == '\r'
		switch {
		case err != nil:
			return false, err
		case c == '\n' && afterCR:
		case c == '\n' || c == '\r':
			return len(field) == 0, nil
		case c == ':':
			return false, r.readField(strings.TrimPrefix(string(field), byteOrderMark))
		case len(field) < maxFieldName:
			field = append(field, c)
		}
	}
}

// readField reads the rest of a line, after its colon.
func (r *eventReader) readField(field string) error {
	// An error is reported only once, so it must not be dropped here.
	if next, err := r.in.Peek(1); err != nil {
		return err
	} else if next[0] == ' ' {
		_, _ = r.in.Discard(1) // It is in the buffer.
	}
	if field == "data" {
		if r.hasData {
			r.frame.add([]byte{'\n'})
		}
		r.hasData = true
		return r.readValue(r.frame.add)
	}
	var value []byte
	if err := r.readValue(func(piece []byte) { value = append(value, piece[:min(len(piece), maxField-len(value))]...) }); err != nil {
		return err
	}
	switch text := string(value); field {
	case "event":
		r.name = text
	case "id":
		if httpguts.ValidHeaderFieldValue(text) {
			r.id = text
		}
	case "retry":
		if ms, err := strconv.ParseUint(text, 10, 32); err == nil {
			r.at.retry = min(time.Duration(ms)*time.Millisecond, maxRetry)
		}
	}
	return nil
}

// readValue gives take the rest of the line, in pieces.
func (r *eventReader) readValue(take func([]byte)) error {
	for {
		if _, err := r.in.Peek(1); err != nil {
			return err
		}
		piece, _ := r.in.Peek(r.in.Buffered())
		end := bytes.IndexAny(piece, "\r\n")
		if end >= 0 {
			take(piece[:end])
			r.afterCR = piece[end] == '\r'
			_, err := r.in.Discard(end + 1)
			return err
		}
		take(piece)
		_, _ = r.in.Discard(len(piece)) // It is in the buffer.
	}
}

// isMessage reports whether an event with this name carries JSON-RPC.
func isMessage(name string) bool { return name == "" || name == "message" }
