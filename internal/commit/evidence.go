package commit

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakegate/lakegate/internal/catalog"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/iceberg"
	"github.com/lakegate/lakegate/internal/objstore"
)

// sign is what the source shows of a write.
type sign int

const (
	unclear    sign = iota // no trace either way
	landed                 // it took effect
	awaited                // all is as the write expects, so it may still be on its way
	superseded             // something else followed what the write expects
)

// look reads the source, never a shared or cached pointer, and describes what it found.
func (c *Catalog) look(ctx context.Context, w Write) (sign, string, error) {
	switch w.Action {
	case SwapPointers:
		return c.lookForSwap(ctx, w.witness())
	case Amend:
		p, err := c.store.Load(ctx, w.Swaps[0].ID)
		if p.Is(w.Swaps[0].Prev) {
			return awaited, "it leaves the pointer as it is, so nothing shows whether it has arrived", err
		}
		return unclear, "the pointer has moved since, and nothing shows whether it arrived before that", err
	case Rename:
		return c.lookForRename(ctx, w)
	case Drop:
		dropped := w.Swaps[0]
		p, err := c.store.Load(ctx, dropped.ID)
		if p.SameObject(dropped.Prev) {
			return awaited, "it is still there", err
		}
		return landed, "it is gone", err
	case CreateNamespace, UpdateNamespace, DropNamespace:
		return c.lookForNamespace(ctx, w)
	default:
		return unclear, "", errs.Unsupported.Errorf("only a later release can settle a %q", w.Action)
	}
}

func (c *Catalog) lookForSwap(ctx context.Context, swap Swap) (sign, string, error) {
	p, err := c.store.Load(ctx, swap.ID)
	switch {
	case err != nil:
		return unclear, "", err
	case p.Location == swap.Next:
		return landed, "its file is the current one", nil
	case p.Is(swap.Prev):
		return awaited, "it has not arrived", nil
	case p.Kind != swap.Kind:
		return unclear, "the name no longer holds it: it was dropped or renamed", nil
	}
	current, err := c.open(ctx, swap.Kind, swap.ID, p)
	// A forwarded write may bear no UUID, and its table may lie where lakegate may not read.
	ours := p.UUID == swap.UUID && p.UUID != "" || swap.UUID == "" && (p.SameObject(swap.Prev) || p.Previous == swap.Next)
	var table *iceberg.Table
	switch {
	case err == nil:
		ours = current.metadata.UUID() == swap.UUID || ours && swap.UUID == ""
		table, _ = current.metadata.(*iceberg.Table)
	case !errs.Is(err, errs.Forbidden):
		return unclear, "", err
	}

	var history []string
	if table != nil {
		history = table.PreviousFiles()
	}
	if p.Previous != "" && !slices.Contains(history, p.Previous) {
		history = append(history, p.Previous) // a view has no log
	}
	history = append(history, p.Location)

	// First, because a register may bring back a file that was in the log all along.
	after := slices.Index(history, swap.Prev.Location) + 1
	followed := p.SameObject(swap.Prev) && after > 0 && after < len(history) && !slices.Contains(history[after:], swap.Next)
	switch {
	case ours && table != nil && table.Holds(swap.Snapshots):
		return landed, "the table holds its snapshot", nil
	case followed:
		return superseded, fmt.Sprintf("the file that it was built on was followed by %s", history[after]), nil
	case ours && slices.Contains(history, swap.Next):
		return landed, "its file is in the metadata log", nil
	case ours && !swap.Prev.Exists():
		return landed, "the name holds its UUID", nil
	case ours:
		return unclear, "the metadata log no longer reaches back to it", nil
	default:
		return unclear, "the name now holds another UUID", nil
	}
}

func (c *Catalog) lookForRename(ctx context.Context, w Write) (sign, string, error) {
	renamed := w.Swaps[0]
	source, err := c.store.Load(ctx, renamed.ID)
	switch {
	case err != nil:
		return unclear, "", err
	case source.Is(renamed.Prev):
		return awaited, "it is still under its old name", nil
	case source.SameObject(renamed.Prev):
		return superseded, "it has been changed under its old name", nil
	}
	target, err := c.store.Load(ctx, w.To)
	if target.SameObject(renamed.Prev) {
		return landed, "it is under its new name", err
	}
	return unclear, "it is under neither name", err
}

func (c *Catalog) lookForNamespace(ctx context.Context, w Write) (sign, string, error) {
	props, err := c.store.LoadNamespace(ctx, w.Namespace)
	absent := errs.Is(err, errs.NoSuchNamespace)
	switch {
	case err != nil && !absent:
		return unclear, "", err
	case w.Action == DropNamespace && absent:
		return landed, "it is gone", nil
	case w.Action == DropNamespace:
		return awaited, "it is still there", nil
	case absent && w.Action == CreateNamespace:
		return awaited, "it has not arrived", nil
	case absent || !shows(props, w):
		return unclear, "the namespace does not have its properties", nil
	default:
		return landed, "the namespace has its properties", nil
	}
}

func shows(props catalog.Properties, w Write) bool {
	for key, want := range w.Set {
		got, ok := props[key]
		if key == catalog.LocationProperty { // a source may respell it
			ok, got = objstore.Within(got, want) && objstore.Within(want, got), want
		}
		if !ok || got != want {
			return false
		}
	}
	return !slices.ContainsFunc(w.Remove, func(key string) bool { _, ok := props[key]; return ok })
}
