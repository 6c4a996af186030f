package rest

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/ledger"
	"github.com/lakegate/lakegate/internal/names"
)

// The operations, as the ledger names them.
const (
	opCreate          = "create"
	opRegister        = "register"
	opCommit          = "commit"
	opRename          = "rename"
	opDrop            = "drop"
	opCreateNamespace = "create-namespace"
	opUpdateNamespace = "update-namespace"
	opDropNamespace   = "drop-namespace"
)

// keyHeader is in lower case so that net/http does not see it. It would take it as leave to resend.
const keyHeader = "idempotency-key"

// A write is a request that changes the upstream.
type write struct {
	request
	operation string
	names     []names.ID // with no Name for a namespace
	proof     proof
	receipt   ledger.Receipt // the answer to a retry under the client's key
}

// stored is what the ledger keeps of a write.
type stored struct {
	Keys  []string `json:"keys"` // of its names
	Proof proof    `json:"proof"`
}

// take waits for this process's other writes to the names.
func (c *Catalog) take(ctx context.Context, ids ...names.ID) (leave func(), _ error) {
	return c.opts.Queue.Enter(ctx, keysOf(ids)...)
}

func keysOf(ids []names.ID) []string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = id.Key()
	}
	return keys
}

// send sends w, out of reach of a caller that hangs up, and settles it if it must. If w was
// applied, either w.into has the upstream's answer, or seen has what met each goal of w.proof.
func (c *Catalog) send(ctx context.Context, w write) (seen []sighting, err error) {
	cfg, err := c.configured(ctx)
	if err != nil {
		return nil, err
	}
	d := &doubt{Catalog: c, write: w}
	if d.message, err = c.encode(cfg, w.request); err != nil {
		return nil, err
	}
	if d.entry, err = c.newEntry(w); err != nil {
		return nil, err
	}
	d.message.writes = true
	if cfg.keyLifetime > 0 {
		d.resendUntil = time.Now().Add(cfg.keyLifetime / 2)
		d.message.header = http.Header{keyHeader: {d.entry.ID}}
		maps.Copy(d.message.header, w.header)
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	defer c.invalidate(w.names)

	// Without a key, a new snapshot needs no intent: if this process dies, the client
	// hears nothing and keeps its files, and the upstream judges a late copy by its requirements.
	intended := ledger.ClaimOf(ctx) != nil || !w.proof.signed()
	if intended {
		err = c.opts.Ledger.Intend(ctx, d.entry)
	}
	if err == nil {
		seen, err = d.attempt(ctx)
	}
	switch {
	case errs.Is(err, errs.OutcomeUnknown):
		return d.settleInRequest(ctx, err)
	case err == nil:
		d.entry.State = ledger.Applied
	default:
		d.entry.State = ledger.Refused
	}
	if intended {
		c.opts.Ledger.Forget(ctx, d.entry)
	}
	return seen, w.reword(err)
}

// attempt sends the write once. A refusal makes a client delete its files, so it stands only once
// the table has shown that this is no duplicate: the client, or a proxy, may have sent it before.
// Or the upstream may have applied it, and then failed to read the new file for its reply.
func (d *doubt) attempt(ctx context.Context) ([]sighting, error) {
	_, refusal := d.exchange(ctx, d.message, d.into)
	if !errs.KindOf(refusal).Final() || !d.proof.signed() {
		return nil, refusal
	}
	switch seen, err := d.lookFor(ctx, d.proof); {
	case err == nil && d.proof.metBy(seen):
		return seen, nil
	case err == nil, errs.KindOf(err).Final() && !complaintIn(err).fromStorage():
		return nil, refusal
	default:
		d.refusal = refusal
		return nil, errs.OutcomeUnknown.Errorf("it was refused (%w), but may be a duplicate of one that was applied: %w", refusal, err)
	}
}

func (c *Catalog) newEntry(w write) (_ ledger.Entry, err error) {
	details := ledger.Details{Operation: w.operation, Receipt: w.receipt}
	for _, id := range w.names {
		details.Names = append(details.Names, nameOf(id))
	}
	details.Write, err = json.Marshal(stored{Keys: keysOf(w.names), Proof: w.proof})
	return ledger.Entry{
		ID: uuid.Must(uuid.NewV7()).String(), Catalog: c.opts.Name, Holder: c.opts.Ledger.Holder(), Created: time.Now(), Details: details,
	}, err
}

func nameOf(id names.ID) string {
	if id.Name == "" {
		return id.Namespace.String()
	}
	return id.String()
}

// invalidate guards against an upstream whose ETag outlives a drop and a create.
func (c *Catalog) invalidate(ids []names.ID) {
	for _, id := range ids {
		c.scope(id).Invalidate()
	}
}
