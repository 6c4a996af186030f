//go:build interop

package doctor_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/doctor"
	"github.com/lakegate/lakegate/interop/rig"
)

func TestKerberos(t *testing.T) {
	kdc := rig.KDC(t)
	self := kdc.Add(t, "lakegate/localhost", 0)
	examine(t, login, self.Name, self.Keytab).wantHealthy(t)
	kerberosTrials.run(t, kdc)
}

const login = "kerberos: {principal: %q, keytab: %q}\n"

var kerberosTrials = trials[*rig.KDCServer]{
	doctor.KerberosLogin: {"current keys", func(t *testing.T, kdc *rig.KDCServer) report {
		self := kdc.Add(t, "stale", 0)
		kdc.Rekey(t, "stale", t.TempDir()+"/new.keytab")
		return examine(t, login, self.Name, self.Keytab)
	}},
	doctor.KerberosDoor: {"kerberos.keytab", func(t *testing.T, kdc *rig.KDCServer) report {
		self := kdc.Add(t, "gate", 0)
		return examine(t, login+"catalogs: {hive: {type: hms, uri: %q, location: %q, thrift_listen: %q, thrift_kerberos: {principal: hive/localhost}}}",
			self.Name, self.Keytab, rig.FreeAddr(t), t.TempDir(), rig.FreeAddr(t))
	}},
}
