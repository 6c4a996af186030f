package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lakegate/lakegate/internal/objstore"
)

const (
	pageSize = 1000
	// cursorLifetime is how long a listing is remembered between two pages.
	cursorLifetime = time.Minute
)

// A cursor is a listing's place. It saves each page from reading and sorting a
// large folder again. One that was forgotten is rebuilt from the last key.
type cursor struct {
	folders []openFolder // from the prefix down
	expiry  *time.Timer
}

type openFolder struct {
	key      string
	children []child // those not yet listed, sorted
}

type child struct {
	name    string // a folder's ends in a slash
	regular bool
}

// List implements [objstore.Driver], in the order of the keys. It holds in
// memory the names in the folders that it is inside.
func (d *Driver) List(_ context.Context, query objstore.ListQuery) (page objstore.Page, err error) {
	err = d.inTree(func(t tree) error {
		w := walk{tree: t, query: query, limit: cmp.Or(query.Limit, pageSize)}
		_, w.after, _ = strings.Cut(query.Token, ":")
		if saved, ok := d.cursors.LoadAndDelete(query.Token); ok {
			w.cursor = *saved.(*cursor)
			w.expiry.Stop()
		} else if err := w.start(); err != nil {
			return err
		}
		if err := w.fill(); err != nil {
			return err
		}
		if page.Objects = w.objects; len(w.folders) > 0 {
			page.Next = d.save(w.cursor, w.objects[len(w.objects)-1].Key)
		}
		return nil
	})
	return page, readError(err)
}

func (d *Driver) save(c cursor, lastKey string) (token string) {
	token = rand.Text() + ":" + lastKey
	c.expiry = time.AfterFunc(cursorLifetime, func() { d.cursors.Delete(token) })
	d.cursors.Store(token, &c)
	return token
}

// A walk makes one page.
type walk struct {
	cursor
	tree    tree
	query   objstore.ListQuery
	limit   int
	after   string // the last key of the page before
	objects []objstore.Object
}

func (w *walk) start() error {
	prefix := w.query.Prefix
	if err := w.enter(prefix); err != nil {
		return err
	}
	// The folder itself is listed so that it can be deleted, which a fence cannot.
	if w.after != "" || w.query.Shallow || prefix == w.tree.fence {
		return nil
	}
	info, err := w.tree.Lstat(w.tree.name(prefix))
	if err == nil && info.IsDir() {
		w.objects = append(w.objects, describe(prefix, info))
	}
	return err
}

// enter reads the folder at key, and makes it the current one.
func (w *walk) enter(key string) error {
	folder, err := w.open(key)
	if err != nil {
		return err
	}
	defer folder.Close()
	var children []child
	for {
		entries, err := folder.ReadDir(pageSize)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() {
				name += "/"
			}
			children = append(children, child{name: name, regular: entry.Type().IsRegular()})
		}
	}
	slices.SortFunc(children, func(a, b child) int { return strings.Compare(a.name, b.name) })
	w.folders = append(w.folders, openFolder{key: key, children: children})
	return nil
}

// open opens the folder at key. It returns a duplicate, because a folder that
// knows it was opened in an [os.Root] makes a call for each name that it reads.
func (w *walk) open(key string) (*os.File, error) {
	folder, err := w.tree.OpenFile(w.tree.name(key), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	fd, err := unix.FcntlInt(folder.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), folder.Name()), nil
}

// fill lists until the page is full or nothing is left. What vanishes
// meanwhile is left out.
func (w *walk) fill() error {
	for len(w.folders) > 0 {
		current := &w.folders[len(w.folders)-1]
		if len(current.children) == 0 {
			w.folders = w.folders[:len(w.folders)-1]
			continue
		}
		if len(w.objects) >= w.limit {
			break
		}
		subfolder, err := w.listRun(current)
		if absent(err) {
			current.children = nil
			continue
		}
		if err == nil && subfolder != "" {
			err = w.enter(subfolder)
		}
		if err != nil && !absent(err) {
			return err
		}
	}
	return nil
}

// listRun lists names of folder until the page is full or it meets a subfolder
// to enter, whose key it returns.
func (w *walk) listRun(folder *openFolder) (subfolder string, err error) {
	root, err := w.tree.OpenRoot(w.tree.name(folder.key))
	if err != nil {
		return "", err
	}
	defer root.Close()
	for len(folder.children) > 0 && len(w.objects) < w.limit {
		next := folder.children[0]
		folder.children = folder.children[1:]
		key := folder.key + next.name
		name, isFolder := strings.CutSuffix(next.name, "/")
		if key > w.after && w.query.NamesOnly && next.regular {
			w.objects = append(w.objects, objstore.Object{Key: key, Size: -1})
		} else if key > w.after {
			info, err := root.Lstat(name)
			if absent(err) {
				continue
			} else if err != nil {
				return "", err
			}
			w.objects = append(w.objects, describe(key, info))
		}
		if isFolder && !w.query.Shallow && (key > w.after || strings.HasPrefix(w.after, key)) {
			return key, nil
		}
	}
	return "", nil
}
