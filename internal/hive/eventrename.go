package hive

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// embedding says where the names are in a struct that a body holds.
type embedding struct {
	database, table string
	// extras are optional fields with more names inside: statistics, and what a materialized view was built from.
	extras []string
}

var (
	inDatabase  = embedding{database: "1"}
	inFunction  = embedding{database: "2"}
	inTable     = embedding{database: "2", table: "1", extras: []string{"16", "21"}}
	inPartition = embedding{database: "2", table: "3", extras: []string{"12"}}
)

// embeddings has the keys of a body that hold structs.
var embeddings = map[string]embedding{
	"dbJson": inDatabase, "dbObjBeforeJson": inDatabase, "dbObjAfterJson": inDatabase, "functionObjJson": inFunction,
	"tableObjJson": inTable, "tableObjBeforeJson": inTable, "tableObjAfterJson": inTable,
	"ptnObjJson": inPartition, "partitionObjBeforeJson": inPartition, "partitionObjAfterJson": inPartition,
	"partitionListJson": inPartition,
}

// Renamed returns the event as it is shown under other names. It always keeps
// its id, since clients take a gap for a loss. One about a hidden object says
// nothing, and a rename into or out of sight becomes a create or a drop.
func (e Event) Renamed(rename func(TableName) (_ TableName, visible bool)) Event {
	kind, name := e.kind(), e.name()
	if strings.HasSuffix(kind, "_TXN") {
		return e.as(kind, TableName{}, e.body().only("txnid", "txnIds", "fromTxnId", "toTxnId"))
	}
	local, visible := rename(name)
	topic := eventTopics[kind]
	switch {
	case kind == "ALTER_TABLE":
		return e.renamedAlter(rename)
	case name.Database == "", !visible, kind == "ADD_FOREIGNKEY": // which names a second table
		return e.blank()
	case name.Table == "" && topic != TopicDatabase && topic != TopicFunctions: // its table may be a hidden one
		return e.blank()
	case local == name && e.body().embedded("tableObjJson").keepsSources(rename):
		return e
	case topic == TopicNone, strings.HasSuffix(kind, "_STAT_EVENT"): // their bodies have names elsewhere too
		return e.blank()
	}
	body := e.body()
	if body == nil {
		return e.blank()
	}
	return e.as(kind, local, body.renamed(rename))
}

func (e Event) renamedAlter(rename func(TableName) (TableName, bool)) Event {
	body := e.body()
	if body.nameBefore() == (TableName{}) {
		return e.blank()
	}
	from, wasVisible := rename(body.nameBefore())
	to, isVisible := rename(e.name())
	about := func(kind string, name TableName, table string) Event {
		half := body.only("tableType")
		half["db"], half["table"], half["tableObjJson"] = encode(name.Database), encode(name.Table), body.renamed(rename)[table]
		if kind == "CREATE_TABLE" {
			half["files"] = encode([]string{})
		}
		return e.as(kind, name, half)
	}
	switch {
	case wasVisible && isVisible:
		return e.as(e.kind(), to, body.renamed(rename))
	case isVisible:
		return about("CREATE_TABLE", to, "tableObjAfterJson")
	case wasVisible:
		return about("DROP_TABLE", from, "tableObjBeforeJson")
	default:
		return e.blank()
	}
}

// blank is the drop of a function with no name: every version of Hive parses that, and no follower acts on it.
func (e Event) blank() Event {
	empty := encode("")
	body := object{
		"server": empty, "servicePrincipal": empty, "db": empty, "functionName": empty,
		"timestamp": encode(wire.Get[wire.I32](wire.Struct(e), eventTime)),
	}
	return e.as("DROP_FUNCTION", TableName{}, body)
}

func (e Event) as(kind string, name TableName, body object) Event {
	s := wire.Struct(e).With(eventType, wire.String(kind)).With(eventDatabase, wire.String(name.Database))
	return Event(withOptional(s, eventTable, name.Table)).withBody(body)
}

// only returns the given keys, and those that every body has.
func (o object) only(keys ...string) object {
	kept := object{}
	for key, value := range o {
		if key == "server" || key == "servicePrincipal" || key == "timestamp" || slices.Contains(keys, key) {
			kept[key] = value
		}
	}
	return kept
}

func (o object) renamed(rename func(TableName) (TableName, bool)) object {
	next := object{}
	for key, value := range o {
		if in, embeds := embeddings[key]; embeds {
			value = in.renamed(value, rename)
		}
		next[key] = value
	}
	local, _ := rename(TableName{Database: o.text("db"), Table: o.text("table")})
	for key, name := range map[string]string{"db": local.Database, "table": local.Table} {
		if o.text(key) != "" {
			next[key] = encode(name)
		}
	}
	return next
}

// renamed renames the struct in a string, or those in a list of strings.
func (in embedding) renamed(value jsontext.Value, rename func(TableName) (TableName, bool)) jsontext.Value {
	if value.Kind() != '[' {
		return in.renamedStruct(value, rename)
	}
	items := decode[[]jsontext.Value](value)
	for i, item := range items {
		items[i] = in.renamedStruct(item, rename)
	}
	return encode(items)
}

// keepsSources reports whether each table that a materialized view was built from is visible under its own name.
func (o object) keepsSources(rename func(TableName) (TableName, bool)) bool {
	return !slices.ContainsFunc(o.record("16").records("7"), func(source object) bool {
		table := source.record("1")
		name := TableName{Database: table.field(inTable.database), Table: table.field(inTable.table)}
		local, visible := rename(name)
		return !visible || local != name
	})
}

// renamedStruct returns null for one that cannot be read, as it could say anything.
func (in embedding) renamedStruct(value jsontext.Value, rename func(TableName) (TableName, bool)) jsontext.Value {
	s := decode[object]([]byte(decode[string](value)))
	if s == nil {
		return encode(nil)
	}
	name := TableName{Database: s.field(in.database), Table: s.field(in.table)}
	local, _ := rename(name)
	if local == name && s.keepsSources(rename) {
		return value
	}
	for id, text := range map[string]string{in.database: local.Database, in.table: local.Table} {
		if s.field(id) != "" {
			s[id] = encode(object{"str": encode(text)})
		}
	}
	for _, id := range in.extras {
		delete(s, id)
	}
	return encode(string(encode(s)))
}
