package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/state"
)

// SQLite examines the data folder and the database in it. It takes no lock, so a server may be using them.
func SQLite(dir string) Exam {
	return Exam{"state in " + dir, func(ctx context.Context, v *visit) {
		err := tryFolder(dir)
		if err == nil {
			err = mayWrite(filepath.Join(dir, state.FileName))
		}
		if !v.judge("write", err, DataUnwritable, "files can be made there") {
			return
		}
		switch found, err := state.Inspect(ctx, dir); {
		case state.IsDamage(err):
			v.fault("schema", StateCorrupt, err)
		case err != nil:
			v.fault("schema", StateUnreadable, err)
		default:
			v.schema(found)
		}
	}}
}

// BlankState warns of a key state with no value.
func BlankState() Exam {
	return Exam{"state", func(_ context.Context, v *visit) {
		v.fault("settings", StateBlank, "the key has no value, so the state is in SQLite, which no replica shares")
	}}
}

// Postgres examines the database that replicas share. It only reads.
func Postgres(url credential.Secret) Exam {
	return Exam{"state in PostgreSQL", func(ctx context.Context, v *visit) {
		before := time.Now()
		found, err := state.InspectPostgres(ctx, url)
		if !v.judge("connect", err, StateUnreachable, "a primary answers") {
			return
		}
		v.clock(reading{before, found.ServerClock, time.Now()})
		if found.UnfitEncoding != "" {
			v.fault("encoding", StateEncoding, found.UnfitEncoding+" cannot hold every name")
		}
		if !found.Writable {
			v.fault("write", StateDenied, "the user may not create or change lakegate's tables")
			return
		}
		v.ok("write", "the user has the rights")
		v.schema(found)
	}}
}

func (v *visit) schema(found state.Inspection) {
	switch {
	case found.TooNew:
		v.fault("schema", StateTooNew, "a newer lakegate has migrated the database")
	case found.Exists:
		v.ok("schema", "this release can use the database")
	default:
		v.ok("schema", "none yet: the server makes it at its first start")
	}
}

// tryFolder makes and removes a file in dir or, if dir has yet to be made, in the nearest folder above it.
func tryFolder(dir string) error {
	for missing(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	f, err := os.Create(filepath.Join(dir, "."+probeName()))
	if err != nil {
		return fmt.Errorf("make a file in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// mayWrite passes a file that is missing.
func mayWrite(path string) error {
	const readAndWrite = 0o6
	if err := syscall.Access(path, readAndWrite); err != nil && !missing(path) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
