package hive

import (
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Right is what a caller must be allowed to do with a name.
type Right uint8

// The rights, each of which includes those before it.
const (
	ToSee Right = iota // to read it, or something in it
	ToRead
	ToWrite
	ToAdminister
)

// Need is a right on a table, on a database or, with the zero name, on the whole catalog.
type Need struct {
	Right Right
	On    TableName
}

// onLocks are the writes that only concern a lock which a client already has.
var onLocks = []*Method{checkLock, heartbeat, unlock}

// Needs returns all that a call needs, which is never nothing. What a listing shows is for its reply to say.
func (m *Method) Needs(args wire.Struct) (needs []Need) {
	switch _, known := methods[m.name]; {
	case !known, strings.Contains(m.name, "_role") && m.Writes(), strings.HasSuffix(m.name, "_privileges") && m.Writes(), m.ConcernsTokens():
		return []Need{{Right: ToAdminister}}
	case m == setUGI, m == setMetaConf, slices.Contains(onLocks, m):
		return []Need{{Right: ToSee}}
	case m == lock:
		return lockNeeds(args)
	case m == commitTxn: // whose names need not be all that it changes
		needs = []Need{{Right: ToWrite}}
	}
	for _, name := range m.Args.Names(args) {
		name = name.Normal()
		right := ToWrite
		if !m.Writes() {
			if right = ToRead; name.Table == "" || m.Topic == TopicTables {
				right, name.Table = ToSee, ""
			}
		}
		if name.Database != "" {
			needs = append(needs, Need{right, name})
		} else if name.Table != "" { // a server may look for it anywhere
			needs = append(needs, Need{Right: right})
		}
	}
	switch {
	case len(needs) > 0:
		return slices.Compact(needs)
	case m.Writes():
		return []Need{{Right: ToWrite}}
	default:
		return []Need{{Right: ToSee}}
	}
}

// lockNeeds lets a reader take the shared locks that Hive takes for a query.
func lockNeeds(args wire.Struct) []Need {
	const sharedRead, noTable = 1, "_dummy_database"
	needs := []Need{{Right: ToSee}}
	for _, component := range wire.Get[wire.List](wire.Get[wire.Struct](args, 1), 1).Structs() {
		need := Need{ToWrite, TableName{Database: component.Text(3), Table: component.Text(4)}.Normal()}
		if wire.Get[wire.I32](component, 1) == sharedRead {
			need.Right = ToRead
		}
		if need.On.Database != noTable {
			needs = append(needs, need)
		}
	}
	return needs
}

// ChangesObjects reports whether the method is a write to more than locks and settings of its connection.
func (m *Method) ChangesObjects() bool {
	return m.access == write && m != lock && m != setUGI && m != setMetaConf
}

// ConcernsTokens reports whether the method is about delegation tokens, or the store of them and their master keys.
func (m *Method) ConcernsTokens() bool {
	return strings.Contains(m.name, "_token") || strings.Contains(m.name, "_master_key")
}
