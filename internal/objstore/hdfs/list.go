package hdfs

import (
	"cmp"
	"context"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

const pageSize = 1000

// List implements [objstore.Driver], depth first, with each folder in the order
// of its names. A token is the last key listed, so nothing is kept between
// pages, and any name node can carry on.
func (d *Driver) List(ctx context.Context, query objstore.ListQuery) (objstore.Page, error) {
	if query.Token != "" && !strings.HasPrefix(query.Token, query.Prefix) {
		return objstore.Page{}, errs.Invalid.Errorf("the page token is of another listing")
	}
	w := walk{query: query, limit: cmp.Or(query.Limit, pageSize)}
	err := d.do(ctx, func(s *session) error {
		if w.session = s; query.Token != "" {
			return w.resume(query.Token)
		}
		// The folder itself is listed so that it can be deleted, which a fence cannot.
		if !query.Shallow && query.Prefix != d.fence {
			folder, err := s.stat(query.Prefix)
			if err != nil {
				return err
			}
			w.objects = append(w.objects, folder)
		}
		return w.listFolder(query.Prefix, "")
	})
	if err != nil {
		return objstore.Page{}, err
	}
	page := objstore.Page{Objects: w.objects}
	if w.full() {
		page.Next = w.objects[len(w.objects)-1].Key
	}
	return page, nil
}

// A walk makes one page.
type walk struct {
	session *session
	query   objstore.ListQuery
	limit   int
	objects []objstore.Object
}

func (w *walk) full() bool { return len(w.objects) >= w.limit }

// resume lists what is inside the last key, and then the rest of each folder above it.
func (w *walk) resume(last string) error {
	if strings.HasSuffix(last, "/") && !w.query.Shallow {
		if err := w.listFolder(last, ""); err != nil {
			return err
		}
	}
	for key := last; key != w.query.Prefix; key = folderOf(key) {
		folder := folderOf(key)
		if err := w.listFolder(folder, strings.TrimSuffix(key[len(folder):], "/")); err != nil {
			return err
		}
	}
	return nil
}

// listFolder lists what follows a name in a folder, until the page is full. A folder that has vanished is empty.
func (w *walk) listFolder(folder, after string) error {
	for !w.full() {
		children, more, err := w.session.names.list(pathOf(folder), after)
		if errs.Is(err, errs.NotFound) {
			return nil
		} else if err != nil {
			return err
		}
		for _, child := range children {
			after = string(child.GetPath())
			if err := w.add(describe(folder+after, child)); err != nil || w.full() {
				return err
			}
		}
		if !more {
			break
		}
	}
	return nil
}

func (w *walk) add(object objstore.Object) error {
	if object.Folder {
		object.Key += "/"
	}
	w.objects = append(w.objects, object)
	if object.Folder && !w.query.Shallow {
		return w.listFolder(object.Key, "")
	}
	return nil
}
