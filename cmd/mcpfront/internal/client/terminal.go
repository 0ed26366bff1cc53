package client

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"
)

// printable replaces the characters with which a server's text could steer a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// OneLine is [printable] for a cell of a table.
func OneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

// columns returns the width of a terminal, and 0 for any other stream.
func columns(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func shorten(text string, width int) string {
	if runes := []rune(text); width > 0 && len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// printText ends text with one newline. Into a file or a pipe it goes unchanged.
func printText(out io.Writer, text string) error {
	if columns(out) > 0 {
		text = printable(text)
	}
	_, err := fmt.Fprintln(out, strings.TrimSuffix(text, "\n"))
	return err
}

// PrintJSON prints a value as one line of JSON.
func PrintJSON[T any](out io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, lenient), value)
}

// progressBar draws on the last line of a terminal, and nothing elsewhere.
type progressBar struct {
	out   io.Writer
	width int
}

// progress says how far a call or a task has come.
type progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total"`
	Message  string  `json:"message"`
}

func (p progressBar) draw(notification message) {
	var report progress
	if notification.Method == "notifications/progress" && json.Unmarshal(notification.Params, &report, lenient) == nil {
		p.show(report)
	}
}

func (p progressBar) show(report progress) {
	if p.width == 0 {
		return
	}
	line := fmt.Sprint(report.Progress)
	if report.Total > 0 {
		const cells = 24
		share := min(max(report.Progress/report.Total, 0), 1)
		line = fmt.Sprintf("[%-*s] %3.0f%%", cells, strings.Repeat("#", int(share*cells)), share*100)
	}
	_, _ = fmt.Fprint(p.out, eraseLine, shorten(line+" "+OneLine(report.Message), p.width-1))
}

func (p progressBar) erase() {
	if p.width > 0 {
		_, _ = fmt.Fprint(p.out, eraseLine)
	}
}

const eraseLine = "\r\x1b[K"
