package wire

import (
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// errNoStream is returned by a Send that cannot reach the client.
var errNoStream = errors.New("the response is not an open stream")

// eventStart is what precedes a message in an SSE stream.
const eventStart = "event: message\ndata: "

// Shared header values. Nothing appends to them in place.
var (
	jsonValue    = []string{jsonType}
	sseValue     = []string{sseType}
	noCacheValue = []string{"no-cache, no-transform"}
	noValue      = []string{"no"}
)

// Timing bounds the silence on a response, and each write.
type Timing struct {
	KeepAlive    time.Duration
	WriteTimeout time.Duration
}

// Responder writes one HTTP response: plain JSON if nothing precedes the
// answer, and otherwise an SSE stream. Until the stream starts, an error can
// still set the status.
type Responder struct {
	Accept Accept

	mu        sync.Mutex
	out       deadlineWriter
	keepAlive time.Duration
	timer     *time.Timer
	streaming bool
	// opening is the event with which the stream starts. Only SetEventID sets it.
	opening string
	// inArray says that the JSON array which answers a batch has begun.
	inArray bool
	closed  bool
	// detached says that the response outlives its handler.
	detached bool
}

// NewResponder starts a response. It must be ended with Close, or after [Responder.Detach] with [Responder.End].
func NewResponder(w http.ResponseWriter, r *http.Request, timing Timing) *Responder {
	return &Responder{
		Accept:    ParseAccept(r.Header),
		out:       deadlineWriter{w: w, timeout: timing.WriteTimeout},
		keepAlive: timing.KeepAlive,
	}
}

// Header is the response's header. It may be changed only before KeepAlive and Send.
func (r *Responder) Header() http.Header { return r.out.w.Header() }

// SetEventID makes the stream start with an event that has this id, and message
// as its data unless that is nil. It may be called only before KeepAlive and Send.
func (r *Responder) SetEventID(id string, message Outgoing) {
	r.opening = "id: " + id + "\n"
	if message != nil {
		r.opening += eventStart + string(Bytes(message)) + "\n"
	}
	r.opening += "\n"
}

// KeepAlive sends a comment at every interval from now on, starting the stream if need be.
func (r *Responder) KeepAlive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Accept.SSE {
		r.timer = time.AfterFunc(r.keepAlive, r.beat)
	}
}

func (r *Responder) beat() {
	r.mu.Lock()
	defer r.mu.Unlock()
	comment := ": keep-alive\n\n"
	if r.opening != "" {
		// Once it has seen an id, Python's httpx-sse takes every blank line for an empty message.
		comment = ": keep-alive\n"
	}
	if r.stream(comment, nil) == nil {
		r.timer.Reset(r.keepAlive)
	}
}

// Send implements [Stream]. With no messages it just starts the stream.
func (r *Responder) Send(messages ...Outgoing) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(messages) == 1 && !r.Accept.SSE {
		if part, ok := messages[0].(BatchPart); ok {
			return r.addToArray(part.Response)
		}
	}
	return r.stream("", messages)
}

// SendFrom adds one message to a stream that has started. write writes the message, already
// encoded. If it fails, the event stays unfinished, and nothing more can be sent.
func (r *Responder) SendFrom(write func(io.Writer) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || !r.streaming {
		return errNoStream
	}
	_, err := io.WriteString(&r.out, eventStart)
	if err == nil {
		err = write(&r.out)
	}
	if r.closed = err != nil; r.closed {
		return err
	}
	return r.stream("\n\n", nil)
}

// addToArray sends a part of a batch's answer to a client that takes no stream.
func (r *Responder) addToArray(response *Response) error {
	if r.closed {
		return errNoStream
	}
	e := newEncoder(&r.out)
	if r.inArray {
		e.literal(",")
	} else {
		r.Header()["Content-Type"], r.inArray = jsonValue, true
		e.literal("[")
	}
	response.Encode(e)
	err := e.close()
	r.closed = err != nil
	return err
}

// SendEndpoint sends the event that opens an HTTP+SSE session.
func (r *Responder) SendEndpoint(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stream("event: endpoint\ndata: "+path+"\n\n", nil)
}

func (r *Responder) stream(preamble string, messages []Outgoing) error {
	if r.closed || !r.Accept.SSE {
		return errNoStream
	}
	if !r.streaming {
		r.streaming, preamble = true, r.opening+preamble
		header := r.Header()
		header["Content-Type"], header["Cache-Control"], header["X-Accel-Buffering"] = sseValue, noCacheValue, noValue
	}
	e := newEncoder(&r.out)
	e.literal(preamble)
	for _, message := range messages {
		e.makeRoom()
		e.literal(eventStart)
		message.Encode(e)
		e.literal("\n\n")
	}
	err := e.close()
	if err == nil {
		err = r.out.flush()
	}
	r.closed = err != nil
	return err
}

// Respond sends the answer, with the status and headers of its error. A request that was cancelled has nil.
func (r *Responder) Respond(response *Response) {
	if response == nil {
		r.Abandon()
	} else {
		r.finish(response, response.Err)
	}
}

// RespondBatch sends the responses of a batch that have not gone ahead, of which there may be none.
func (r *Responder) RespondBatch(batch Batch) {
	switch {
	case r.inArray:
		for _, response := range batch {
			_ = r.Send(BatchPart{response}) // The client has gone.
		}
		_, _ = r.out.Write([]byte("]\n"))
	case len(batch) == 0:
		r.RespondEmpty(http.StatusAccepted)
	default:
		r.finish(batch, nil)
	}
}

// RespondEarly sends a refusal while the request's body is still on its way. It
// states the response's length, so that the client has all of it at once.
func (r *Responder) RespondEarly(response *Response) {
	_ = http.NewResponseController(r.out.w).EnableFullDuplex() // Middleware may hide it.
	r.Header().Set("Content-Length", strconv.Itoa(len(Bytes(response))+len("\n")))
	r.Respond(response)
	_ = r.out.flush() // The client has gone.
}

func (r *Responder) finish(answer Outgoing, failure *Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	refused := failure != nil && failure.Status != 0
	if r.streaming || !refused && !r.Accept.JSON {
		answers := []Outgoing{answer}
		if batch, ok := answer.(Batch); ok {
			answers = answers[:0]
			for _, response := range batch {
				answers = append(answers, response)
			}
		}
		_ = r.stream("", answers) // The client has gone.
	} else if !r.closed {
		r.Header()["Content-Type"] = jsonValue
		if refused {
			r.refuse(failure)
		}
		_ = WriteLine(&r.out, answer) // The client has gone.
	}
	r.closed = true
}

func (r *Responder) refuse(failure *Error) {
	if failure.Challenge != "" {
		r.Header().Set("WWW-Authenticate", failure.Challenge)
	}
	if failure.RetryAfter > 0 {
		r.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(failure.RetryAfter.Seconds()))))
	}
	r.out.w.WriteHeader(failure.Status)
}

// RespondEmpty ends the response with no answer. The status counts unless the
// stream has started.
func (r *Responder) RespondEmpty(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.streaming && !r.closed {
		r.out.w.WriteHeader(status)
	}
	r.closed = true
}

// Abandon ends the response to a request that was cancelled, and so has no answer.
func (r *Responder) Abandon() {
	_ = r.Send() // Without a stream, the status says it.
	r.RespondEmpty(http.StatusAccepted)
}

// Close makes sure that nothing more is written, unless the response has been detached.
func (r *Responder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.detached {
		r.stop()
	}
}

func (r *Responder) stop() {
	r.closed = true
	if r.timer != nil {
		r.timer.Stop()
	}
}

// deadlineWriter gives each write a deadline of its own. An embedding program's
// middleware may hide the means to set one, which is no reason to fail.
type deadlineWriter struct {
	w       http.ResponseWriter
	timeout time.Duration
}

func (d *deadlineWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(d.timeout))
	return d.w.Write(p)
}

func (d *deadlineWriter) flush() error {
	control := http.NewResponseController(d.w)
	err := control.Flush()
	// HTTP/2 resets a stream at its deadline even while nothing is being written.
	_ = control.SetWriteDeadline(time.Time{})
	return err
}
