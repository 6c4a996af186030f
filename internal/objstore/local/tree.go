package local

import (
	"io/fs"
	"os"
	"path"
	"strings"
)

// files is the part of [os.Root] that the driver uses.
type files interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	OpenRoot(name string) (*os.Root, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	Mkdir(name string, perm fs.FileMode) error
	Remove(name string) error
	Rename(from, to string) error
}

// A tree is the files inside a fence.
type tree struct {
	files
	fence string
}

// unfenced is every file. An os.Root at "/" would refuse absolute links.
var unfenced = tree{files: host{}}

// inTree calls use with the driver's tree. It is opened for each call, so that
// the folder can be made late, or removed and made again.
func (d *Driver) inTree(use func(tree) error) error {
	if d.fence == "" {
		return use(unfenced)
	}
	// The final slash of the fence keeps this from opening a FIFO.
	root, err := os.OpenRoot("/" + d.fence)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(tree{files: root, fence: d.fence})
}

// name returns what the tree's files call key.
func (t tree) name(key string) string {
	if len(key) <= len(t.fence) {
		return "."
	}
	return strings.TrimSuffix(key[len(t.fence):], "/")
}

// path returns the absolute path of name.
func (t tree) path(name string) string { return path.Join("/", t.fence, name) }

// host resolves names from "/", as any program would.
type host struct{}

func (host) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile("/"+name, flag, perm)
}
func (host) OpenRoot(name string) (*os.Root, error)    { return os.OpenRoot("/" + name) }
func (host) Stat(name string) (fs.FileInfo, error)     { return os.Stat("/" + name) }
func (host) Lstat(name string) (fs.FileInfo, error)    { return os.Lstat("/" + name) }
func (host) Mkdir(name string, perm fs.FileMode) error { return os.Mkdir("/"+name, perm) }
func (host) Remove(name string) error                  { return os.Remove("/" + name) }
func (host) Rename(from, to string) error              { return os.Rename("/"+from, "/"+to) }
