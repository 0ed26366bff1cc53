package wire

import (
	"bytes"
	"encoding/base64"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// chunk is how much of a long value is encoded at a time, and roughly how much
// an encoder holds before it writes. It is a multiple of three, for base64.
const chunk = 48 << 10

// Encoder writes JSON on one line. Besides line breaks it escapes U+0085,
// U+2028 and U+2029, at which some clients split lines. Long values pass through
// in chunks, so a large result is never held twice.
type Encoder struct {
	buf []byte
	// out is nil if everything is to stay in buf.
	out io.Writer
	err error
}

// Outgoing is a message to a client.
type Outgoing interface {
	Encode(e *Encoder)
}

var encoders = sync.Pool{New: func() any { return new(Encoder) }}

func newEncoder(out io.Writer) *Encoder {
	e := encoders.Get().(*Encoder)
	e.buf, e.out, e.err = e.buf[:0], out, nil
	return e
}

// close writes what is left and gives the encoder up.
func (e *Encoder) close() error {
	e.flush()
	err := e.err
	e.out = nil
	encoders.Put(e)
	return err
}

// Write writes a message, in several parts if it is long.
func Write(out io.Writer, message Outgoing) error {
	e := newEncoder(out)
	message.Encode(e)
	return e.close()
}

// WriteLine writes a message and a newline.
func WriteLine(out io.Writer, message Outgoing) error {
	e := newEncoder(out)
	message.Encode(e)
	e.literal("\n")
	return e.close()
}

// Bytes returns a message's encoding.
func Bytes(message Outgoing) []byte {
	var e Encoder
	message.Encode(&e)
	return e.buf
}

func (e *Encoder) flush() {
	if e.err == nil && len(e.buf) > 0 {
		_, e.err = e.out.Write(e.buf)
	}
	e.buf = e.buf[:0]
}

// makeRoom must be followed by an append: separate looks at the last byte.
func (e *Encoder) makeRoom() {
	if e.out != nil && len(e.buf) >= chunk {
		e.flush()
	}
}

func (e *Encoder) literal(text string) { e.buf = append(e.buf, text...) }

// separate writes the comma before a member or an item, unless it is the first.
func (e *Encoder) separate() {
	if last := e.buf[len(e.buf)-1]; last != '{' && last != '[' {
		e.makeRoom()
		e.buf = append(e.buf, ',')
	}
}

// key starts a member whose name needs no escaping.
func (e *Encoder) key(name string) *Encoder {
	e.separate()
	e.buf = append(append(append(e.buf, '"'), name...), '"', ':')
	return e
}

func (e *Encoder) integer(n int64) { e.buf = strconv.AppendInt(e.buf, n, 10) }

// number writes a finite number.
func (e *Encoder) number(n float64) { e.buf = jsontext.AppendFloat(e.buf, n, 64) }

func (e *Encoder) text(s string) {
	e.literal(`"`)
	for len(s) > 0 {
		n := chunkEnd(s)
		e.makeRoom()
		e.buf = appendEscaped(e.buf, s[:n])
		s = s[n:]
	}
	e.literal(`"`)
}

// jsonAsText writes valid JSON as a string.
func (e *Encoder) jsonAsText(value []byte) {
	e.literal(`"`)
	for len(value) > 0 {
		n := chunkEnd(value)
		e.makeRoom()
		start := len(e.buf)
		e.buf = appendEscapedJSON(e.buf, value[:n])
		e.escapeSeparators(start)
		value = value[n:]
	}
	e.literal(`"`)
}

// raw writes valid JSON.
func (e *Encoder) raw(value []byte) {
	value = bytes.TrimSpace(value)
	for len(value) > 0 {
		n := chunkEnd(value)
		e.makeRoom()
		start := len(e.buf)
		e.buf = append(e.buf, value[:n]...)
		// In valid JSON a line break can only be white space.
		if added := e.buf[start:]; bytes.IndexByte(added, '\n') >= 0 || bytes.IndexByte(added, '\r') >= 0 {
			for i, c := range added {
				if c == '\n' || c == '\r' {
					added[i] = ' '
				}
			}
		}
		e.escapeSeparators(start)
		value = value[n:]
	}
}

func (e *Encoder) base64(data []byte) {
	e.literal(`"`)
	for len(data) > 0 {
		n := min(len(data), chunk)
		e.makeRoom()
		e.buf = base64.StdEncoding.AppendEncode(e.buf, data[:n])
		data = data[n:]
	}
	e.literal(`"`)
}

// chunkEnd is the length of the next chunk, which splits no character.
func chunkEnd[T string | []byte](s T) int {
	for n := chunk; chunk < len(s) && n > chunk-utf8.UTFMax; n-- {
		if utf8.RuneStart(s[n]) {
			return n
		}
	}
	return min(len(s), chunk)
}

var separators = [...]struct{ plain, escaped []byte }{
	{[]byte("\u0085"), []byte(`\u0085`)},
	{[]byte("\u2028"), []byte(`\u2028`)},
	{[]byte("\u2029"), []byte(`\u2029`)},
}

func (e *Encoder) escapeSeparators(start int) {
	if added := e.buf[start:]; bytes.IndexByte(added, 0xC2) < 0 && bytes.IndexByte(added, 0xE2) < 0 {
		return
	}
	for _, s := range separators {
		if bytes.Contains(e.buf[start:], s.plain) {
			e.buf = append(e.buf[:start], bytes.ReplaceAll(e.buf[start:], s.plain, s.escaped)...)
		}
	}
}

func (e *Encoder) optionalText(name, value string) {
	if value != "" {
		e.key(name).text(value)
	}
}

func (e *Encoder) optionalRaw(name string, value []byte) {
	if len(value) > 0 {
		e.key(name).raw(value)
	}
}

func (e *Encoder) optionalBool(name string, value *bool) {
	if value != nil {
		e.key(name).literal(strconv.FormatBool(*value))
	}
}

// members writes the members of a valid object into the open one.
func (e *Encoder) members(object []byte) {
	if object = Trim(object); len(object) > 0 {
		if inner := Trim(object[1 : len(object)-1]); len(inner) > 0 {
			e.separate()
			e.raw(inner)
		}
	}
}

// objects writes an array with an object for each item.
func objects[T any](e *Encoder, items []T, members func(*Encoder, T)) {
	e.literal("[")
	for _, item := range items {
		e.separate()
		e.literal("{")
		members(e, item)
		e.literal("}")
	}
	e.literal("]")
}
