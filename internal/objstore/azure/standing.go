package azure

import "github.com/lakegate/lakegate/internal/credential"

// Standing implements [objstore.Credentialed].
func (d *Driver) Standing() credential.Standing { return d.source.Manager.Standing() }
