package local

import "os"

// InterceptSyncs has d call sync in place of [os.File.Sync].
func (d *Driver) InterceptSyncs(sync func(*os.File) error) { d.sync = sync }
