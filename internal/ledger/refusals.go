package ledger

import "context"

// Refusals returns a catalog's doubts that were lately proved refused, oldest first.
func (l *Ledger) Refusals(ctx context.Context, catalog string) ([]Entry, error) {
	return entries(ctx, l.db.Read(), selectEntries+`WHERE state = 'refused' AND catalog = $1 ORDER BY created_at, id`, catalog)
}
