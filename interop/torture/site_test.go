//go:build interop

package torture

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lakegate/lakegate/internal/credential"
	"github.com/lakegate/lakegate/internal/objstore/drivertest"
	"github.com/lakegate/lakegate/internal/objstore/s3"
	"github.com/lakegate/lakegate/interop/rig"
)

// site is all the servers of a run.
type site struct {
	*record
	state      *rig.PostgresServer
	metastores []*metastore
	upstream   *rig.Server
	tokens     *tokenGate
	s3         *rig.S3Server
	folder     string // of the tables on the local disk

	steady, victim *replica // Only the victim is killed.
	sources        []*source
}

// metastore has a PostgreSQL of its own, which is never killed.
type metastore struct {
	*rig.HMS
	catalog     string
	database    string // its URL
	conditional bool
	source      *source
	around      *route
}

func startMetastore(t testing.TB, version string) *metastore {
	db := rig.Postgres(t)
	server := rig.Metastore(t, version, "javax.jdo.option.ConnectionUserName=lakegate",
		"javax.jdo.option.ConnectionURL=jdbc:postgresql://"+db.Addr+"/postgres?options=-c%20synchronous_commit=off")
	return &metastore{HMS: server, catalog: "hive" + version[:1], database: db.URL, conditional: version == rig.Hive2}
}

func newSite(t *testing.T, rec *record, versions []string) *site {
	s := &site{record: rec, folder: "file://" + t.TempDir(), metastores: make([]*metastore, len(versions))}
	var starting sync.WaitGroup
	for i, version := range versions {
		starting.Go(func() { s.metastores[i] = startMetastore(t, version) })
	}
	starting.Go(func() { s.state = rig.Postgres(t) })
	starting.Go(func() { s.upstream = rig.Reference(t) })
	starting.Go(func() { s.s3 = rig.S3(t, "lake") })
	starting.Go(func() { rig.Binary(t) })
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	s.mustKnow("the key to S3", s.s3.SecretKey)
	s.tokens = startTokenGate(rec, s.upstream.Addr)
	s.steady, s.victim = s.startReplica("the steady replica"), s.startReplica("the victim")
	s.mountAll()
	return s
}

func (s *site) replicas() []*replica { return []*replica{s.steady, s.victim} }

func (s *site) mountAll() {
	s.mount("disk", disk{}, 64, route{writers: 10, cheap: true}).transactions = true
	s.mount("s3", s.bucket(), 6, route{writers: 2}).transactions = true

	upstream := s.mount("upstream", disk{}, 6, route{writers: 2})
	upstream.witness = directClient("the upstream itself", s.upstream.URL)
	upstream.routes = append(upstream.routes, around(upstream.witness))

	for _, m := range s.metastores {
		src := s.mount(m.catalog, disk{}, 10, route{writers: 2})
		src.witness = newHiveClient(s.record, m.catalog+" itself", m.Addr)
		door := &route{name: "Thrift", writers: 2}
		for _, r := range s.replicas() {
			door.clients = append(door.clients, newHiveClient(s.record, m.catalog+" over Thrift on "+r.name, r.doors[m]))
		}
		m.source, m.around = src, around(src.witness)
		src.routes = append(src.routes, door, m.around)
	}
}

func around(c client) *route { return &route{name: "around", clients: []client{c}, writers: 1} }

// mount adds a source, with rest as its route through the REST door.
func (s *site) mount(catalog string, f files, size int, rest route) *source {
	src := &source{record: s.record, catalog: catalog, files: f, size: size, routes: []*route{&rest}}
	for _, r := range s.replicas() {
		door := &restClient{
			name: catalog + " over REST on " + r.name, session: r.session,
			reads: r.URL + "/v1/" + catalog, writes: r.front.URI + "/v1/" + catalog,
		}
		src.doors, rest.clients = append(src.doors, door), append(rest.clients, door)
	}
	src.doors[0].other, src.doors[1].other = src.doors[1], src.doors[0]
	rest.name, src.witness = "REST", src.doors[0]
	s.sources = append(s.sources, src)
	return src
}

func (s *site) bucket() bucket {
	driver, err := s3.New(s3.Options{
		Bucket: "lake", Endpoint: s.s3.URL, PathStyle: true,
		AccessKeyID: credential.NewSecret(s.s3.AccessKey), SecretAccessKey: credential.NewSecret(s.s3.SecretKey),
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return bucket{drivertest.Client(s.t, "s3://lake/", driver)}
}

// idleRoutes names those on which no commit has been acknowledged.
func (s *site) idleRoutes() (idle []string) {
	for _, src := range s.sources {
		for _, rt := range src.routes {
			if s.commits.of(result{rt, acknowledged}) == 0 {
				idle = append(idle, fmt.Sprintf("a commit to %s by %s", src.catalog, rt.name))
			}
		}
	}
	return idle
}

func (s *site) checkRecovery() {
	var checking sync.WaitGroup
	for _, src := range s.sources {
		checking.Go(src.checkRecovery)
	}
	checking.Wait()
}

// checkOutput reads what the replicas have written down, and keeps their logs among the test's artifacts.
func (s *site) checkOutput() {
	for _, r := range s.replicas() {
		log := r.Log()
		s.checkSecrets("the log of "+r.name, []byte(log))
		if err := os.WriteFile(filepath.Join(s.t.ArtifactDir(), r.name+".log"), []byte(log), 0o600); err != nil {
			s.t.Error(err)
		}
		if _, trace, found := strings.Cut(log, "panic"); found {
			s.t.Errorf("%s had a panic%.2000s", r.name, trace)
		}
		audit, err := os.ReadFile(r.auditLog)
		if err != nil {
			s.t.Error(err)
		}
		s.checkSecrets("the audit log of "+r.name, audit)
	}
}
