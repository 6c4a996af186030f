// Package catalogtest is the conformance suite that every catalog passes.
package catalogtest

import (
	"slices"
	"testing"

	"github.com/lakegate/lakegate/internal/catalog"
)

// Harness describes the catalog under test.
type Harness struct {
	// Open returns a new gateway. All that it returns share one source, which
	// need not be empty: each test works in namespaces of its own.
	Open func(t *testing.T) catalog.Catalog
	// Lacks names the exceptions. The suite checks that each is refused cleanly.
	Lacks []Feature
}

// Feature is something that a catalog may lack.
type Feature int

// The features.
const (
	NestedNamespaces Feature = iota
	MultiTableTransactions
	FreeFormNames // any valid name, in its own letter case
)

func (h Harness) has(f Feature) bool { return !slices.Contains(h.Lacks, f) }

// Run runs the suite.
func Run(t *testing.T, h Harness) {
	for _, test := range []struct {
		name string
		run  func(*fixture)
	}{
		{"Features", testFeatures},
		{"NamespaceLifecycle", testNamespaceLifecycle},
		{"NamespaceProperties", testNamespaceProperties},
		{"MissingNamespace", testMissingNamespace},
		{"NestedNamespaces", testNestedNamespaces},
		{"OddNames", testOddNames},
		{"Paging", testPaging},
		{"KindsShareNames", testKindsShareNames},
		{"Rename", testRename},
		{"Register", testRegister},
		{"TableLifecycle", testTableLifecycle},
		{"StagedCreate", testStagedCreate},
		{"FailedCommitChangesNothing", testFailedCommitChangesNothing},
		{"ResentCommit", testResentCommit},
		{"StaleSequenceNumber", testStaleSequenceNumber},
		{"ReferencedSnapshots", testReferencedSnapshots},
		{"Unregister", testUnregister},
		{"Transaction", testTransaction},
		{"View", testView},
		{"GatewaysAgree", testGatewaysAgree},
		{"RacingCommits", testRacingCommits},
		{"RacingAppends", testRacingAppends},
		{"RacingCreates", testRacingCreates},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newFixture(t, h)) })
	}
}

func testFeatures(f *fixture) {
	features, err := f.cat.Features(f.Context())
	f.ok(err)
	f.equal("nested namespaces", features.NestedNamespaces, f.harness.has(NestedNamespaces))
	f.equal("transactions", features.MultiTableTransactions, f.harness.has(MultiTableTransactions))
}
