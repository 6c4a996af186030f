//go:build interop

package door

import (
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/interop/faultproxy"
	"github.com/lakegate/lakegate/interop/rig"
)

// The writers, who sign a table that they create and a row that they append.
const (
	setup = "setup"
	ours  = "ours"
	rival = "rival"
)

// headStart is how long lakegate is kept from hearing of a fault while the rival works. The rival may be waiting
// for our lock.
const headStart = time.Second

// trial is one point under way, with a gateway and a database of its own.
type trial struct {
	fixture
	point
	writers   writers
	gate      gateway
	db, table string
}

func (f fixture) newTrial(w writers, p point) *trial {
	tr := &trial{fixture: f, point: p, writers: w, db: unusedName()}
	tr.table = tr.db + ".t"
	settle := "30s" // for a doubt that must be settled, however busy the machine
	if p.messages != nil && tr.mustDoubt() {
		settle = "3s"
	}
	tr.gate = f.gateway(rig.DoorConfig{Settings: []string{"commit: {settle_timeout: " + settle + "}"}})
	f.call("create_database", databaseAt(tr.db, tr.gate.Location))
	if !p.creates {
		f.ok(w.do("create", f.metastore.URI, tr.table, append([]string{"creator=" + setup}, p.properties...)...))
	}
	return tr
}

func (tr *trial) write(uri, writer string) error {
	if tr.creates {
		return tr.writers.do("create", uri, tr.table, "creator="+writer)
	}
	return tr.writers.do("append", uri, tr.table, writer)
}

// mustDoubt reports whether the write is kept from the metastore, and can be neither resent nor ruled out.
func (tr *trial) mustDoubt() bool {
	return tr.isDecisive() && tr.action != faultproxy.DropReply && (tr.creates || !tr.metastore.isConditional())
}

// play runs the case, checks it, and says how it ended.
func (tr *trial) play() string {
	var theirs error
	rivalDone := make(chan struct{})
	fault := tr.gate.back.Inject(faultproxy.Rule{Match: tr.match(), Action: tr.action, Meanwhile: func(faultproxy.Call) {
		go func() {
			defer close(rivalDone)
			if tr.rival {
				theirs = tr.write(tr.metastore.URI, rival)
			}
		}()
		select {
		case <-rivalDone:
		case <-time.After(headStart):
		}
	}})
	told := tr.write(tr.gate.ThriftURI, ours)
	if fault.Fired() != 1 {
		tr.Fatalf("the fault fired %d times, and the write returned %v", fault.Fired(), told)
	}
	<-rivalDone
	if theirs != nil && (!tr.creates || !strings.Contains(theirs.Error(), "AlreadyExistsException")) {
		tr.Errorf("the rival, who met no fault, got %v", theirs)
	}
	rivalWon := tr.rival && theirs == nil

	doubt := tr.checkAnswer(told)
	tr.equal("the table", tr.observe(), tr.expect(told == nil, rivalWon))
	ending := map[bool]string{true: "applied", false: "refused"}[told == nil]
	if doubt != "" {
		ending = "in doubt"
	}
	if tr.action == faultproxy.DeliverLate {
		fault.Deliver()
		// An abandoned alter lands even over a rival's, as the documentation admits.
		landed := doubt != "" && (!tr.creates || !rivalWon)
		tr.equal("the table after the late message", tr.observe(), tr.expect(told == nil || landed, rivalWon && !landed))
		if landed {
			tr.awaitEntry(doubt, "applied")
			ending += ", then applied"
		}
	}
	tr.checkUnlocked()
	return ending
}

// observe reads the table, and all its files, around lakegate.
func (tr *trial) observe() []string {
	tr.Helper()
	return tr.contents(tr.writers, tr.metastore.URI, tr.table)
}

// expect is what observe gives once these writes have landed. Two creates cannot both have.
func (tr *trial) expect(oursLanded, rivalLanded bool) (signatures []string) {
	if !tr.creates {
		signatures = append(signatures, setup)
	}
	if oursLanded {
		signatures = append(signatures, ours)
	}
	if rivalLanded {
		signatures = append(signatures, rival)
	}
	return signatures
}

// checkAnswer checks what HiveCatalog was told against the ledger, and returns the id of the doubt, if it was one.
func (tr *trial) checkAnswer(told error) (doubt string) {
	tr.Helper()
	var entries []entry
	if !await(func() bool {
		entries = tr.ledger()
		return !slices.ContainsFunc(entries, func(e entry) bool { return e.State == "open" })
	}) {
		tr.Fatalf("a doubt stays open: %+v", entries)
	}
	unknown := told != nil && strings.Contains(told.Error(), "CommitStateUnknownException")
	for _, e := range entries {
		switch {
		case unknown && strings.Contains(told.Error(), e.ID):
			doubt = e.ID
			tr.equal("the doubt is a MetaException", strings.Contains(told.Error(), "MetaException(message:"), true)
			tr.equal("the doubt's state", e.State, "abandoned")
		case e.State == "abandoned" || e.State == "applied" && told != nil:
			tr.Errorf("the write returned %v, and the ledger holds %+v", told, e)
		}
	}

	var fits bool
	switch lostCreate := tr.creates && tr.rival && told != nil && strings.Contains(told.Error(), "AlreadyExistsException"); {
	case tr.mustDoubt():
		fits = doubt != ""
	case tr.isDecisive():
		fits = told == nil || lostCreate
	default:
		fits = doubt == ""
	}
	if !fits {
		tr.Errorf("the write returned %v, and the ledger holds %+v", told, entries)
	}
	return doubt
}

// checkUnlocked checks that no lock is left. One that is asked for after its owner has left stays, as it would
// without lakegate.
func (tr *trial) checkUnlocked() {
	tr.Helper()
	allowed := 0
	if tr.messages[tr.at] == "lock" && tr.action == faultproxy.DeliverLate {
		allowed = 1
	}
	var locks []wire.Value
	if !await(func() bool { locks = tr.locks(tr.db); return len(locks) <= allowed }) {
		tr.Errorf("locks are left: %v", locks)
	}
}

type entry struct {
	ID       string `json:"id"`
	State    string `json:"state"`
	Evidence string `json:"evidence"`
}

// ledger is what "lakegate commits" shows.
func (tr *trial) ledger() []entry {
	tr.Helper()
	output, err := exec.CommandContext(tr.Context(), rig.Binary(tr.T), "commits", "--json", "--server", tr.gate.URL).Output()
	tr.ok(err)
	var listing struct {
		Commits []entry `json:"commits"`
	}
	if err := json.Unmarshal(output, &listing); err != nil {
		tr.Fatalf("%v in %s", err, output)
	}
	return listing.Commits
}

func (tr *trial) awaitEntry(id, state string) {
	tr.Helper()
	var entries []entry
	if !await(func() bool {
		entries = tr.ledger()
		return slices.ContainsFunc(entries, func(e entry) bool { return e.ID == id && e.State == state })
	}) {
		tr.Errorf("want %s to be %s; the ledger holds %+v", id, state, entries)
	}
}
