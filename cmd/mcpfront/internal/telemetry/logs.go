package telemetry

import (
	"context"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc/grpclog"
)

const traceKey = "trace_id"

// NewLogger returns a logger whose records carry their context's trace id.
func NewLogger(out io.Writer, level slog.Leveler, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if asJSON {
		return slog.New(traced{slog.NewJSONHandler(out, options)})
	}
	return slog.New(traced{slog.NewTextHandler(out, options)})
}

// CaptureGRPCLog sends gRPC's own errors, which it would print as they are, to
// the default logger at debug level. Call it before any use of gRPC.
func CaptureGRPCLog() {
	if os.Getenv("GRPC_GO_LOG_SEVERITY_LEVEL") == "" {
		grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, debugLines{}))
	}
}

type debugLines struct{}

func (debugLines) Write(line []byte) (int, error) {
	slog.Debug("gRPC reports", "message", strings.TrimSpace(string(line)))
	return len(line), nil
}

type traced struct{ slog.Handler }

func (t traced) Handle(ctx context.Context, record slog.Record) error {
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		record = record.Clone()
		record.AddAttrs(slog.String(traceKey, span.TraceID().String()))
	}
	return t.Handler.Handle(ctx, record)
}

func (t traced) WithAttrs(attrs []slog.Attr) slog.Handler {
	// Package backends adds the id itself, for programs with other handlers.
	if slices.ContainsFunc(attrs, func(attr slog.Attr) bool { return attr.Key == traceKey }) {
		return t.Handler.WithAttrs(attrs)
	}
	return traced{t.Handler.WithAttrs(attrs)}
}

func (t traced) WithGroup(name string) slog.Handler { return traced{t.Handler.WithGroup(name)} }
