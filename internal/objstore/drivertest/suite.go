package drivertest

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/objstore"
	"github.com/lakegate/lakegate/internal/objstore/transport"
)

// Harness connects the suite to one kind of store.
type Harness struct {
	// Open returns the location of an empty folder, and a new driver of its
	// store. A driver that speaks HTTP must make its client from opts, and
	// use plain HTTP, so that the suite can watch and break its requests.
	Open func(t *testing.T, opts transport.Options) (prefix string, driver objstore.Driver)
	// Except maps the name of each test that the server cannot pass to the reason.
	Except map[string]string
	// Forbids has the characters that the store takes in no name.
	Forbids string
}

// Run runs the conformance suite. On any driver but a file system's, it also
// checks that each attempt is exactly one HTTP request.
func Run(t *testing.T, h Harness) {
	tests := slices.Clone(conformance)
	_, probe := h.Open(t, transport.Options{Dial: DialLoopback})
	if _, isFiles := probe.(objstore.FileSystem); !isFiles {
		tests = append(tests, overHTTP...)
	}
	must(t, probe.Close())
	for name := range h.Except {
		if !slices.ContainsFunc(tests, func(test test) bool { return test.name == name }) {
			t.Errorf("Except names %q, which is no test of the suite", name)
		}
	}
	for _, test := range tests {
		if reason, ok := h.Except[test.name]; ok {
			t.Logf("not run: %s: %s", test.name, reason)
			continue
		}
		t.Run(test.name, func(t *testing.T) {
			s := &store{t: t, wire: newWire(t), forbids: h.Forbids}
			prefix, driver := h.Open(t, transport.Options{Dial: s.wire.dial})
			s.Client, s.prefix, s.traits = Client(t, prefix, driver, &s.policy), prefix, driver.Traits()
			test.run(t, s)
		})
	}
}

type test struct {
	name string
	run  func(*testing.T, *store)
}

var conformance = []test{
	{"PutAndGet", testPutAndGet},
	{"Absence", testAbsence},
	{"Spans", testSpans},
	{"CreateOnly", testCreateOnly},
	{"CreateRace", testCreateRace},
	{"OddKeys", testOddKeys},
	{"List", testList},
	{"ListPages", testListPages},
	{"Delete", testDelete},
	{"DeleteAll", testDeleteAll},
	{"DeleteAllInBatches", testDeleteAllInBatches},
	{"Upload", testUpload},
	{"FailedUpload", testFailedUpload},
	{"WritesArePaced", testWritesArePaced},
	{"StaleUploads", testStaleUploads},
	{"Lifecycle", testLifecycle},
	{"Versioning", testVersioning},
}

// store is one test's folder.
type store struct {
	*objstore.Client
	t       *testing.T
	prefix  string
	traits  objstore.Traits
	policy  budget
	wire    *wire
	forbids string
	// withheld counts the attempts that the policy refused.
	withheld int
}

func (s *store) at(name string) string { return objstore.Join(s.prefix, name) }

func (s *store) lacks(op objstore.Op) bool { return slices.Contains(s.traits.Lacks, op) }

// put writes objects, each holding its own name.
func (s *store) put(names ...string) {
	s.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for _, name := range names {
		group.Go(func() error { return s.Put(s.t.Context(), s.at(name), []byte(name)) })
	}
	must(s.t, group.Wait())
}

func (s *store) wantContent(name string, want []byte) {
	s.t.Helper()
	got, err := s.Get(s.t.Context(), s.at(name), int64(len(want)))
	if err != nil || !bytes.Equal(got, want) {
		s.t.Errorf("Get(%q) = %d bytes %.40q, %v; want %d bytes %.40q", name, len(got), got, err, len(want), want)
	}
}

func (s *store) wantListing(listing iter.Seq2[objstore.Entry, error], want ...string) {
	s.t.Helper()
	var got []string
	for entry, err := range listing {
		must(s.t, err)
		got = append(got, strings.TrimPrefix(entry.Location, strings.TrimSuffix(s.prefix, "/")+"/"))
	}
	slices.Sort(got)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got); diff != "" {
		s.t.Errorf("listing (-want +got):\n%s", diff)
	}
}

// wantOnly checks that the folder holds exactly these objects.
func (s *store) wantOnly(names ...string) {
	s.t.Helper()
	s.wantListing(s.List(s.t.Context(), s.prefix), names...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, what string, err error, want errs.Kind) {
	t.Helper()
	if !errs.Is(err, want) {
		t.Errorf("%s: got %v (%s), want kind %s", what, err, errs.KindOf(err), want)
	}
}

func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

// partSize is the length of a first part, by the contract of [objstore.Part].
const partSize = 8 << 20

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return data
}
