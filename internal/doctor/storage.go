package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// StorageOptions are one location, and what the configuration says of it.
type StorageOptions struct {
	Files    *objstore.Client
	Location string
	// NoWrites, if not empty, is why nothing may be written.
	NoWrites string
	// Optional says that the catalog works without writing here.
	Optional bool
	// Unused says that no catalog's location is here, so that a rule or a vended credential can harm no table.
	Unused bool

	// VendTTL is zero for a store that vends nothing.
	VendTTL time.Duration
	// OpenVended, if not nil, returns a client that has only the vended credential.
	OpenVended func(objstore.Vended) (*objstore.Client, error)
}

type storage struct {
	StorageOptions
	*visit
	parsed objstore.Location
}

// Storage examines a location.
func Storage(subject string, opts StorageOptions) Exam {
	parsed, err := objstore.ParseLocation(opts.Location)
	if err != nil {
		return Unusable(subject, err)
	}
	return Exam{subject, func(ctx context.Context, v *visit) {
		s := storage{opts, v, parsed}
		switch {
		case !s.checkListing(ctx):
		case s.Unused:
			s.skip("write", "no catalog's location is here")
		default:
			s.checkRules(ctx)
			s.checkVending(ctx)
			s.checkWrites(ctx)
		}
	}}
}

func list(ctx context.Context, files *objstore.Client, folder string) error {
	_, err := files.ListPage(ctx, objstore.ListQuery{Prefix: folder, Shallow: true, NamesOnly: true, Limit: 1})
	return err
}

// checkListing also reads the store's clock, which is the cause of some refusals.
func (s storage) checkListing(ctx context.Context) bool {
	clock := reading{before: time.Now()}
	err := list(transport.WithDates(ctx, func(date time.Time) { clock.theirs, clock.after = date, time.Now() }), s.Files, s.Location)
	defer s.clock(clock)

	fault, reply := StoreUnreachable, replyIn(err)
	switch {
	case slices.Contains([]string{"NoSuchBucket", "ContainerNotFound"}, reply.Code), reply.Status == http.StatusNotFound && s.parsed.Scheme == objstore.SchemeGCS:
		fault = BucketMissing
	case denied(err):
		fault = StoreCredential
	}
	return s.judge("read", err, fault, "it can be listed")
}

// replyIn returns an empty error if err is not a store's.
func replyIn(err error) *objstore.Error {
	if reply, ok := errors.AsType[*objstore.Error](err); ok {
		return reply
	}
	return new(objstore.Error)
}

func denied(err error) bool {
	reply := replyIn(err)
	return reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden || reply.Renew != nil || errors.Is(err, fs.ErrPermission)
}

func (s storage) checkRules(ctx context.Context) {
	const check = "lifecycle"
	if s.parsed.Scheme == objstore.SchemeFile || s.parsed.Scheme == objstore.SchemeHDFS {
		return
	}
	rules, err := s.Files.Lifecycle(ctx, s.Location)
	if errs.Is(err, errs.Unsupported) {
		s.skip(check, "this store does not show its rules: make sure that none deletes files here")
		return
	}
	folder := strings.TrimPrefix(strings.TrimSuffix(s.parsed.Key, "/")+"/", "/")
	rules = slices.DeleteFunc(rules, func(r objstore.LifecycleRule) bool { return !expiresIn(r, folder) })
	if len(rules) == 0 {
		s.judge(check, err, RulesUnreadable, "no rule expires files here")
	}
	for _, r := range rules {
		when := fmt.Sprintf("at the age of %d days", r.ExpireDays)
		if !r.ExpireOn.IsZero() {
			when = "from " + r.ExpireOn.Format(time.DateOnly)
		}
		if r.Conditional {
			s.fault(check, RuleMayExpire, fmt.Sprintf("rule %q deletes some files under %q %s", r.ID, "/"+r.Prefix, when))
		} else {
			s.fault(check, RuleExpires, fmt.Sprintf("rule %q deletes all files under %q %s", r.ID, "/"+r.Prefix, when))
		}
	}
}

// expiresIn compares as stores do: a rule's prefix is text, and need not end at a slash.
func expiresIn(r objstore.LifecycleRule, folder string) bool {
	return r.Enabled && (r.ExpireDays > 0 || !r.ExpireOn.IsZero()) && (strings.HasPrefix(folder, r.Prefix) || strings.HasPrefix(r.Prefix, folder))
}

// checkVending obtains a credential to read a table that does not exist. It writes nothing.
func (s storage) checkVending(ctx context.Context) {
	const check = "vending"
	if s.VendTTL == 0 {
		return
	}
	table := objstore.Join(s.Location, probeName())
	vended, err := s.Files.Vend(ctx, objstore.Scope{Folders: []string{table}, TTL: s.VendTTL})
	if err != nil || s.OpenVended == nil {
		s.judge(check, err, VendingFails, "a credential is issued")
		return
	}
	files, err := s.OpenVended(vended)
	if err != nil {
		s.fault(check, VendingFails, err)
		return
	}
	defer files.Close()
	if err := opens(ctx, files, table); err != nil {
		s.fault(check, VendingFails, fmt.Errorf("a vended credential does not open its table: %w", err))
		return
	}
	switch err := opens(ctx, files, objstore.Join(s.Location, probeName())); {
	case err == nil:
		s.fault(check, VendingTooWide, "the credential for one table opens the folder of another")
	case denied(err):
		s.ok(check, "a vended credential opens its table, and not the next")
	default:
		s.fault(check, StoreUnreachable, err)
	}
}

// opens returns nil if files may list the folder, or learn that a file is not in it. A store may allow only one of the two.
func opens(ctx context.Context, files *objstore.Client, folder string) error {
	err := list(ctx, files, folder)
	if denied(err) {
		if _, err = files.Get(ctx, objstore.Join(folder, "absent"), 1); errs.Is(err, errs.NotFound) {
			return nil
		}
	}
	return err
}

func (s storage) checkWrites(ctx context.Context) {
	fault := StoreDenied
	if s.Optional {
		fault = AllowedDenied
	}
	switch path := "/" + s.parsed.Key; {
	case s.NoWrites != "":
		s.skip("write", s.NoWrites)
	case s.interrupted() != nil:
	case s.parsed.Scheme == objstore.SchemeFile && missing(path): // a write would make the folder
		s.judge("write", tryFolder(path), fault, "the folder is missing, and can be made")
	default:
		file := objstore.Join(s.Location, "."+probeName())
		err := s.writeAndRead(ctx, file)
		if errors.Is(err, context.DeadlineExceeded) || replyIn(err).Temporary {
			fault = StoreUnreachable // which no right would mend
		}
		s.judge("write", err, fault, "a file can be created and read")
		s.removeProbe(ctx, file, err)
	}
}

func (s storage) writeAndRead(ctx context.Context, file string) error {
	ctx, cancel := s.toTheEnd(ctx)
	defer cancel()
	content := []byte("Written by lakegate doctor. It is safe to delete.\n")
	if err := s.Files.Create(ctx, file, content); err != nil {
		return err
	}
	stored, err := s.Files.Get(ctx, file, 1<<20)
	if err == nil && !bytes.Equal(stored, content) {
		return fmt.Errorf("%s came back with other content than was written", file)
	}
	return err
}

// removeProbe follows a write that failed too, since that may have been applied.
func (s storage) removeProbe(ctx context.Context, file string, writeErr error) {
	ctx, cancel := s.toTheEnd(ctx)
	defer cancel()
	err := s.Files.Delete(ctx, file)
	if err == nil || replyIn(writeErr).Op == objstore.OpCreate && denied(writeErr) {
		return
	}
	if exists, statErr := s.Files.Exists(ctx, file); exists || statErr != nil {
		s.fault("clean up", ProbeLeft, fmt.Errorf("%s may be left: %w", file, err))
	}
}
