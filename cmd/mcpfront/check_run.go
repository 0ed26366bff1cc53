package main

import (
	"cmp"
	"context"
	"net"
	"slices"

	"google.golang.org/grpc/test/bufconn"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/adapters"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/roster"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/status"
)

// checkReport is what a check found. Its JSON form is that of /status.json, with further members.
type checkReport struct {
	status.Report
	// Unread names the adapters and issuers that gave nothing.
	Unread []string `json:"unread"`
	// Notes are reminders that apply to a correct config too.
	Notes []string `json:"notes"`
	// Problems are those of the files of backends_from.
	Problems []string `json:"problems,omitempty"`
}

// configWarnings returns the warnings that count under --strict.
func (r checkReport) configWarnings() []string {
	return slices.DeleteFunc(slices.Clone(r.Warnings), func(warning string) bool { return slices.Contains(r.SizeWarnings, warning) })
}

// check returns an error for settings that a start would refuse, and otherwise reports on them.
// It embeds the further backends, and calls whileReady once the frontend has all tools.
func (p *process) check(ctx context.Context, further []frontend.Backend, whileReady func(*frontend.Frontend) error) (report checkReport, err error) {
	c, err := p.validFrontendConfig()
	if err != nil {
		return report, err
	}
	warnings := p.settings.Cautions()
	if p.settings.FileIsEmpty() {
		warnings = append(warnings, "the config file is empty")
	}
	prepare, forAdapt := config.Prepare(prepareForFrontend), p.settings.IsForAdapt()
	if forAdapt {
		warnings, report.Notes = append(warnings, p.settings.IgnoredByAdapt()...), adaptNotes(p.settings)
		c, prepare = p.standInForFleet(), prepareForAdapt
	}
	all, err := roster.New(p.settings, roster.Options{Prepare: prepare})
	if err != nil {
		return report, err
	}
	joined, first := all.First()
	if report.Problems = describeProblems(all.Problems()); !forAdapt {
		c.Backends = joined.BackendSettings()
	}
	report.Notes = append(report.Notes, p.settings.NotesOnBackendsFrom()...)
	standAlone(&c)
	c.Version, c.Embedded = cmp.Or(c.Version, buildVersion()), further
	front, err := adapters.New(first, adapters.Options{ReadyTimeout: p.settings.ReadyTimeout, InOrder: true}).NewFrontend(c)
	if err != nil {
		return report, err
	}
	report.Report, report.Unread, err = p.rehearse(ctx, front, first, whileReady)
	if p.settings.RegistryListen != config.Off {
		// No backend can register during a check.
		report.Warnings = slices.DeleteFunc(report.Warnings, func(warning string) bool { return slices.Contains(report.OfAbsent, warning) })
	}
	for _, doubt := range report.OfAbsent {
		if !slices.Contains(report.Warnings, doubt) {
			report.Notes = append(report.Notes, doubt)
		}
	}
	report.Warnings = append(report.Warnings, warnings...)
	return report, err
}

// validFrontendConfig validates all the settings but the adapters'.
func (p *process) validFrontendConfig() (frontend.Config, error) {
	c, err := p.settings.Frontend()
	if err != nil {
		return c, err
	}
	if _, _, err := p.settings.BackendCertificates(); err != nil {
		return c, err
	}
	_, err = frontend.New(c)
	return c, p.settings.Locate(err)
}

// standInForFleet drops the addresses, which "adapt" ignores. It returns the config of a
// frontend that publishes what the adapters register, since the fleet's own is not known here.
func (p *process) standInForFleet() (c frontend.Config) {
	p.settings.Listen, p.settings.RegistryListen, p.settings.AdminListen = "127.0.0.1:0", config.Off, config.Off
	c.Limits.MaxMessageBytes = p.settings.Core.Limits.MaxMessageBytes
	return c
}

// adaptNotes says what the report of a file for "adapt" cannot know.
func adaptNotes(s *config.Settings) []string {
	notes := []string{`the config has register, so this is what "mcpfront adapt" offers; the frontends' config may add a prefix, scopes and views`}
	for _, backend := range s.Backends {
		if backend.NeedsCaller() {
			notes = append(notes, backend.Name+": "+repeatInFrontends)
		}
	}
	return notes
}

// rehearse serves on ports that only claim their addresses, so that what a
// start would refuse is refused. It also names the adapters and issuers that gave nothing.
func (p *process) rehearse(
	ctx context.Context, front *frontend.Frontend, adapters []config.Adapter, whileReady func(*frontend.Frontend) error,
) (report status.Report, unread []string, err error) {
	ports, err := openPorts(p.settings, pretendToListen)
	if err != nil {
		return report, nil, err
	}
	served := make(chan error, 1)
	defer background(ctx, func(ctx context.Context) { served <- front.Serve(ctx, ports) })()
	select {
	case err := <-served:
		return report, nil, cmp.Or(p.settings.Locate(err), context.Cause(ctx))
	case <-front.Ready():
	}
	for _, adapter := range adapters {
		if !hasRead(adapter) {
			unread = append(unread, adapter.Name)
		}
	}
	slices.Sort(unread)
	front.FetchKeys(ctx)
	report = front.Status()
	for _, issuer := range report.Issuers {
		if issuer.Error != "" {
			unread = append(unread, issuer.URL)
		}
	}
	return report, unread, whileReady(front)
}

// hasRead reports whether an adapter's latest attempt to read its service succeeded.
func hasRead(adapter config.Adapter) bool {
	select {
	case <-adapter.Loaded():
		return adapter.Err() == nil
	default:
		return false
	}
}

type pretendListener struct {
	*bufconn.Listener
	address net.Addr
}

func (l pretendListener) Addr() net.Addr { return l.address }

// pretendToListen takes a name that only the real machine may know for one beyond loopback.
func pretendToListen(address string) (net.Listener, error) {
	host, port, _ := net.SplitHostPort(address)
	if host != "localhost" && net.ParseIP(host) == nil {
		host = "0.0.0.0"
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	return pretendListener{bufconn.Listen(1), resolved}, err
}
