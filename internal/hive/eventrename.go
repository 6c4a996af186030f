package hive

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// embeddedNames says, for each key of a body that holds structs, which of their fields name a database and a table.
var embeddedNames = map[string][2]string{
	"dbJson": {"1"}, "dbObjBeforeJson": {"1"}, "dbObjAfterJson": {"1"}, "functionObjJson": {"2"},
	"tableObjJson": {"2", "1"}, "tableObjBeforeJson": {"2", "1"}, "tableObjAfterJson": {"2", "1"},
	"ptnObjJson": {"2", "3"}, "partitionObjBeforeJson": {"2", "3"}, "partitionObjAfterJson": {"2", "3"}, "partitionListJson": {"2", "3"},
}

// Renamed returns the event as it is shown under other names. It always keeps
// its id, since clients take a gap for a loss. One about a hidden object says
// nothing, and a rename into or out of sight becomes a create or a drop.
func (e Event) Renamed(rename func(TableName) (_ TableName, visible bool)) Event {
	kind, name := e.kind(), e.name()
	if strings.HasSuffix(kind, "_TXN") {
		return e.withBody(e.body().only("txnid", "txnIds", "fromTxnId", "toTxnId"))
	}
	local, visible := rename(name)
	switch {
	case kind == "ALTER_TABLE":
		return e.renamedAlter(rename)
	case name.Database == "", !visible, kind == "ADD_FOREIGNKEY": // which names a second table
		return e.blank()
	case local == name:
		return e
	case eventTopics[kind] == TopicNone, strings.HasSuffix(kind, "_STAT_EVENT"): // their bodies have names elsewhere too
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
		if fields, embeds := embeddedNames[key]; embeds {
			value = renameEmbedded(value, fields, rename)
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

// renameEmbedded renames the struct in a string, or those in a list of strings.
func renameEmbedded(value jsontext.Value, fields [2]string, rename func(TableName) (TableName, bool)) jsontext.Value {
	if value.Kind() == '[' {
		items := decode[[]jsontext.Value](value)
		for i, item := range items {
			items[i] = renameEmbedded(item, fields, rename)
		}
		return encode(items)
	}
	s := decode[object]([]byte(decode[string](value)))
	if s == nil {
		return value
	}
	local, _ := rename(TableName{Database: s.field(fields[0]), Table: s.field(fields[1])})
	for i, name := range []string{local.Database, local.Table} {
		if s.field(fields[i]) != "" {
			s[fields[i]] = encode(object{"str": encode(name)})
		}
	}
	return encode(string(encode(s)))
}
