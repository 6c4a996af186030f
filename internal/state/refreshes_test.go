package state

import (
	"testing"
)

func TestTheSchemaBeforeRefreshesIsKeptAndMayStillBeUsed(t *testing.T) {
	dir := olderDatabase(t, 2, addNamespace+`;
		INSERT INTO leases VALUES ('h', 7, NULL);
		INSERT INTO ledger VALUES ('e', 'c', 'open', 'h', '', 1, 1, '{}')`)

	db := mustOpen(t, dir)
	for _, query := range []string{
		countNamespaces,
		"SELECT count(*) FROM leases JOIN ledger USING (holder) WHERE beat = 7",
		"SELECT count(*) FROM refreshes_head WHERE id = 0",
		"SELECT oldest_reader FROM compatibility",
	} {
		if got := number(t, db.Read(), query); got != 1 {
			t.Errorf("%s gave %d, want 1", query, got)
		}
	}
	if err := write(t, db, "INSERT INTO refreshes_applied VALUES ('h', 0)", "DELETE FROM leases"); err != nil {
		t.Errorf("the previous release could not drop a lease: %v", err)
	}
}
