package recycle

import (
	"strings"

	"github.com/lakegate/lakegate/internal/objstore"
)

// On local disks, Hadoop keeps a hidden checksum beside each file, and deletes the two together.

func isLocal(location string) bool { return strings.HasPrefix(location, objstore.SchemeFile+":") }

func checksumOf(file string) string {
	folder := objstore.FolderOf(file)
	return folder + "/." + file[len(folder)+1:] + ".crc"
}

func isChecksum(location string) bool {
	return strings.HasSuffix(location, ".crc") && isLocal(location) && strings.HasPrefix(location[len(objstore.FolderOf(location)):], "/.")
}
