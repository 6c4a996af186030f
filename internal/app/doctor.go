package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/lakegate/lakegate/internal/auth/token"
	"github.com/lakegate/lakegate/internal/certs"
	"github.com/lakegate/lakegate/internal/config"
	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/source/hms"
	"github.com/lakegate/lakegate/internal/source/rest"
)

// examiner has the server's own clients, and none of its state or background work.
type examiner struct {
	*App
	exams []doctor.Exam
}

// Doctor tries all that cfg names, as [doctor.Run] does. A server may be running on the same configuration.
func Doctor(ctx context.Context, cfg *config.Config, patience time.Duration, ended func(doctor.Section)) (doctor.Report, error) {
	e := &examiner{App: &App{cfg: cfg, log: slog.New(slog.DiscardHandler)}}
	if cfg.StateIsBlank {
		e.add(doctor.BlankState())
	}
	if cfg.State == nil {
		e.add(doctor.SQLite(cfg.Data))
	} else {
		e.add(doctor.Postgres(*cfg.State))
	}
	e.addKerberos()
	e.addIdentity()
	for _, name := range slices.Sorted(maps.Keys(cfg.Catalogs)) {
		e.addCatalog(&mount{name: name, cfg: cfg.Catalogs[name], log: e.log})
	}
	for _, s := range cfg.Storage {
		if !slices.ContainsFunc(e.catalogLocations(), func(l string) bool { return e.servedBy(l, s) }) {
			e.addLocation("storage "+s.Prefix, doctor.StorageOptions{Location: s.Prefix, Unused: true})
		}
	}
	report := doctor.Run(ctx, e.exams, patience, ended)
	return report, closeAll(&e.closers)
}

func (e *examiner) add(exam doctor.Exam) { e.exams = append(e.exams, exam) }

func (e *examiner) servedBy(location string, s config.Storage) bool {
	entry, ok := e.cfg.StorageFor(location)
	return ok && entry.Prefix == s.Prefix
}

func (e *examiner) addKerberos() {
	if err := e.openKerberos(); err != nil {
		e.add(doctor.Unusable("Kerberos", err))
	}
	if e.kerberos == nil {
		return
	}
	doors := map[string]bool{}
	for _, c := range e.cfg.Catalogs {
		if c.ThriftKerberos != nil {
			doors[c.ThriftKerberos.Principal] = true
		}
	}
	e.add(doctor.Kerberos(e.kerberos, slices.Sorted(maps.Keys(doors))))
}

func (e *examiner) addIdentity() {
	if files := e.cfg.TLS; files != nil {
		e.add(doctor.Certificate(files.CertFile, files.KeyFile))
	}
	if e.cfg.Auth == nil || e.cfg.Auth.OIDC == nil {
		return
	}
	provider := e.cfg.Auth.OIDC
	if trust, err := certs.Trust(provider.CAFile, e.log); err != nil {
		e.add(doctor.Unusable("OIDC issuer "+provider.Issuer, fmt.Errorf("auth.oidc.ca_file: %w", err)))
	} else {
		e.add(doctor.Issuer(token.OIDC{Issuer: provider.Issuer, Transport: certs.Transport(trust)}))
	}
}

func (e *examiner) addCatalog(m *mount) {
	subject := "catalog " + m.name
	var err error
	switch m.cfg.Type {
	case config.HMS:
		err = e.addMetastores(subject, m)
	case config.REST:
		err = e.addUpstream(subject, m)
	}
	if err != nil {
		e.add(doctor.Unusable(subject, err))
	}
	for _, location := range m.locations() {
		// An upstream writes its own metadata.
		opts := doctor.StorageOptions{Location: location, Optional: location != m.cfg.Location || m.cfg.Type == config.REST}
		if m.cfg.ReadOnly {
			opts.NoWrites = "the catalog is read_only"
		}
		e.addLocation(subject+": storage "+location, opts)
	}
}

// addMetastores gives each server a client of its own, so that failing over hides none.
func (e *examiner) addMetastores(subject string, m *mount) error {
	if m.cfg.ServicePrincipal != "" && e.kerberos == nil {
		return errors.New("its metastore was not tried, since the kerberos section cannot be used")
	}
	rule, err := m.cfg.Rule()
	if err != nil {
		return err
	}
	opts, err := e.metastoreOptions(m)
	if err != nil {
		return err
	}
	connect := func(uris ...string) (*hms.Source, error) {
		opts.URIs = uris
		source, err := hms.New(opts)
		if err == nil {
			e.closers = append(e.closers, source)
		}
		return source, err
	}
	for _, uri := range m.cfg.URI {
		source, err := connect(uri)
		if err != nil {
			return err
		}
		e.add(doctor.Metastore(subject+": metastore "+uri, doctor.MetastoreOptions{
			Client: source.Client(), Rule: rule,
			Allows: func(location string) bool {
				return slices.ContainsFunc(m.locations(), func(prefix string) bool { return objstore.Within(prefix, location) })
			},
			ReadOnly: m.cfg.ReadOnly, Uncached: m.cfg.Consistency.Off,
			ConditionalAlter: m.cfg.ConditionalAlter, SendExpectedPointer: m.cfg.SendExpectedPointer,
		}))
	}
	if len(m.cfg.URI) > 1 {
		all, err := connect(m.cfg.URI...)
		if err != nil {
			return err
		}
		e.add(doctor.Failover(subject+": failover", all.Client()))
	}
	return nil
}

func (e *examiner) addUpstream(subject string, m *mount) error {
	upstream, err := rest.New(e.upstreamOptions(m))
	if err != nil {
		return err
	}
	e.closers = append(e.closers, upstream)
	e.add(doctor.Upstream(subject+": upstream "+m.cfg.URI[0], upstream, m.cfg.Session == config.UserSession))
	return nil
}

// addLocation opens only the store that serves the location, so that one bad entry hides no other.
func (e *examiner) addLocation(subject string, opts doctor.StorageOptions) {
	var entries []config.Storage
	entry, listed := e.cfg.StorageFor(opts.Location)
	if listed {
		entries = append(entries, entry)
	}
	var err error
	if opts.Files, err = OpenStorage(&config.Config{Storage: entries}, []string{opts.Location}, e.kerberos, e.log, nil); err != nil {
		e.add(doctor.Unusable(subject, err))
		return
	}
	e.closers = append(e.closers, opts.Files)
	opts.VendTTL = storeOf(entry).TTL
	if entry.Location.Scheme == objstore.SchemeS3 {
		opts.OpenVended = func(v objstore.Vended) (*objstore.Client, error) {
			engine := entry
			engine.Credentials, engine.Vend = "", nil
			engine.S3 = config.S3{
				Region: entry.Region, PathStyle: entry.PathStyle,
				AccessKeyID: v.AccessKeyID, SecretAccessKey: v.SecretAccessKey, SessionToken: v.Token,
			}
			return OpenStorage(&config.Config{Storage: []config.Storage{engine}}, nil, nil, e.log, nil)
		}
	}
	e.add(doctor.Storage(subject, opts))
}
