package hdfs

import (
	"crypto/rand"
	"io/fs"
	"net"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
)

const clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"

// nameNode makes calls about names on one connection, one at a time.
type nameNode struct {
	conn     net.Conn
	clientID [16]byte
	calls    int32
}

func newNameNode(conn net.Conn, user string) (*nameNode, error) {
	n := &nameNode{conn: conn}
	rand.Read(n.clientID[:])
	caller := message{}.withBytes(2, message{}.withText(1, user)).withText(3, clientProtocol)
	return n, writePacket(conn, n.clientID[:], contextCall, caller)
}

// call makes a call whose first argument is a path.
func (n *nameNode) call(method, path string, rest message) (fields, error) {
	n.calls++
	header := message{}.withText(1, method).withText(2, clientProtocol).withNumber(3, 1)
	if err := writePacket(n.conn, n.clientID[:], n.calls, header, append(message{}.withText(1, path), rest...)); err != nil {
		return fields{}, err
	}
	return readPacket(n.conn, n.calls)
}

// stat fails with errAbsent if there is nothing at path.
func (n *nameNode) stat(path string) (*gohdfs.FileStatus, error) {
	reply, err := n.call("getFileInfo", path, nil)
	if err != nil {
		return nil, orAbsent(err)
	} else if reply.value(1) == nil {
		return nil, errAbsent
	}
	return decodeStatus(reply.value(1))
}

// list returns the next of a folder's children, in the order of their names,
// and whether there are more. It fails with errAbsent if path is no folder.
func (n *nameNode) list(path, after string) (children []*gohdfs.FileStatus, more bool, _ error) {
	const needLocation = 3
	reply, err := n.call("getListing", path, message{}.withText(2, after).withFlag(needLocation, false))
	if err != nil {
		return nil, false, orAbsent(err)
	} else if reply.value(1) == nil {
		return nil, false, errAbsent
	}
	listing, err := reply.value(1).decode()
	if err != nil {
		return nil, false, err
	}
	for _, encoded := range listing.values[1] {
		child, err := decodeStatus(encoded)
		if err != nil {
			return nil, false, err
		} else if len(child.GetPath()) == 0 { // a file lists itself, without a name
			return nil, false, errAbsent
		}
		children = append(children, child)
	}
	if more = listing.numbers[2] > 0; more && len(children) == 0 {
		return nil, false, errMalformed
	}
	return children, more, nil
}

func decodeStatus(m message) (*gohdfs.FileStatus, error) {
	status := new(gohdfs.FileStatus)
	if proto.Unmarshal(m, status) != nil {
		return nil, errMalformed
	}
	return status, nil
}

// remove fails with errAbsent if there is nothing at path.
func (n *nameNode) remove(path string, recursive bool) error {
	reply, err := n.call("delete", path, message{}.withFlag(2, recursive))
	if err == nil && reply.numbers[1] == 0 {
		return errAbsent
	}
	return orAbsent(err)
}

// makeFolders also sends the mode without the umask, which gives way to a default ACL.
func (n *nameNode) makeFolders(path string, umask fs.FileMode) error {
	const masked, createParents, unmasked = 2, 3, 4
	mode := func(m fs.FileMode) message { return message{}.withNumber(1, uint64(m)) }
	_, err := n.call("mkdirs", path,
		message{}.withBytes(masked, mode(folderMode&^umask)).withFlag(createParents, true).withBytes(unmasked, mode(folderMode)))
	return err
}

// rename is atomic, and so is its refusal to overwrite.
func (n *nameNode) rename(from, to string, overwrite bool) error {
	_, err := n.call("rename2", from, message{}.withText(2, to).withFlag(3, overwrite))
	return err
}

// concat moves the blocks of files to the end of another in their folder.
func (n *nameNode) concat(path string, files []string) error {
	var sources message
	for _, file := range files {
		sources = sources.withText(2, file)
	}
	_, err := n.call("concat", path, sources)
	return err
}
