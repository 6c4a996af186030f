package hdfs

import (
	"cmp"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
)

// Settings are those of a Hadoop client. The zero Settings are Hadoop's defaults.
type Settings struct {
	conf hadoopconf.HadoopConf
}

// LoadSettings reads core-site.xml and hdfs-site.xml in dir, unless dir is empty.
func LoadSettings(dir string) (Settings, error) {
	if dir == "" {
		return Settings{}, nil
	}
	conf, err := hadoopconf.Load(dir)
	if err != nil {
		return Settings{}, errs.Invalid.Errorf("reading Hadoop's settings: %w", err)
	} else if conf == nil {
		return Settings{}, errs.Invalid.Errorf("%s holds neither core-site.xml nor hdfs-site.xml", dir)
	}
	s := Settings{conf: hadoopconf.HadoopConf{}}
	for key, value := range conf {
		s.conf[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	// Of a list, the library demands the strongest, but takes the data node's first. Hadoop takes the first too.
	const protection = "dfs.data.transfer.protection"
	first, _, _ := strings.Cut(s.conf[protection], ",")
	s.conf[protection] = strings.TrimSpace(first)
	return s, nil
}

// Kerberos reports whether the cluster asks for it.
func (s Settings) Kerberos() bool {
	return strings.EqualFold(s.conf["hadoop.security.authentication"], "kerberos")
}

// Names returns the aliases that the settings tell of.
func (s Settings) Names() objstore.HDFSNames {
	names := objstore.HDFSNames{Services: map[string]string{}}
	if rest, ok := strings.CutPrefix(cmp.Or(s.conf["fs.defaultFS"], s.conf["fs.default.name"]), "hdfs://"); ok {
		names.Default, _, _ = strings.Cut(rest, "/")
	}
	for service := range strings.SplitSeq(s.conf["dfs.nameservices"], ",") {
		service = strings.TrimSpace(service)
		for _, address := range s.conf.NamenodesForNameservice(service) {
			names.Services[objstore.HDFSAuthority(service)] = service
			names.Services[objstore.HDFSAuthority(address)] = service
		}
	}
	return names
}

// nameNodes returns the addresses behind a name service or a host.
func (s Settings) nameNodes(authority string) []string {
	addresses := s.conf.NamenodesForNameservice(authority)
	if addresses == nil {
		addresses = []string{authority}
	}
	for i, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			addresses[i] += ":" + objstore.HDFSPort
		}
	}
	return addresses
}

func (s Settings) umask() (fs.FileMode, error) {
	const key = "fs.permissions.umask-mode"
	mask, err := strconv.ParseUint(cmp.Or(s.conf[key], "022"), 8, 9)
	if err != nil {
		return 0, errs.Invalid.Errorf("%s is %q: want an octal number, such as 022", key, s.conf[key])
	}
	return fs.FileMode(mask), nil
}

// replication returns how many copies of a file to ask for, or 0 to leave that to the name node.
func (s Settings) replication() int {
	n, _ := strconv.Atoi(s.conf["dfs.replication"]) // which is 0 if it fails
	return n
}

// localUser is who a Hadoop client says it is, without Kerberos.
func localUser() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "lakegate"
}
