package eventtest

import (
	"fmt"
	"strings"

	"github.com/lakegate/lakegate/internal/hive"
)

// Warehouse starts every location. The rest of one is made of the object's names.
const Warehouse = "file:/warehouse/"

// Database returns a CREATE_DATABASE, ALTER_DATABASE or DROP_DATABASE.
func (v Version) Database(kind, name string) hive.Event {
	body, database := Object{"db": name}, Text(Object{"1": str(name), "3": str(Warehouse + name + ".db")})
	switch {
	case kind == "ALTER_DATABASE":
		body["dbObjBeforeJson"], body["dbObjAfterJson"] = database, database
	case v == Hive4, v == Hive3 && kind == "CREATE_DATABASE":
		body["dbJson"] = database
	}
	return v.Event(kind, hive.TableName{Database: name}, body)
}

// Function returns a CREATE_FUNCTION or DROP_FUNCTION.
func (v Version) Function(kind, database, name string) hive.Event {
	body := Object{"db": database, "functionName": name}
	if kind == "CREATE_FUNCTION" {
		body = Object{"db": database, "functionObjJson": Text(Object{"1": str(name), "2": str(database), "3": str("org.example.Udf")})}
	}
	return v.Event(kind, hive.TableName{Database: database}, body)
}

// Table returns a CREATE_TABLE, DROP_TABLE or RELOAD.
func (v Version) Table(kind string, n hive.TableName) hive.Event {
	body := v.about(n)
	if kind == "CREATE_TABLE" {
		body["files"] = []string{}
	} else if v == Hive2 {
		delete(body, "tableObjJson")
	}
	return v.Event(kind, n, body)
}

// AlterTable has the new name on the envelope and the old one in the body.
func (v Version) AlterTable(from, to hive.TableName) hive.Event {
	body := v.about(from)
	body["tableObjBeforeJson"], body["tableObjAfterJson"] = body["tableObjJson"], v.table(to)
	delete(body, "tableObjJson")
	return v.Event("ALTER_TABLE", to, body)
}

// Partitions returns an ADD_PARTITION, DROP_PARTITION or ALTER_PARTITIONS.
func (v Version) Partitions(kind string, n hive.TableName, partitions ...[]string) hive.Event {
	var specs []Object
	var structs []string
	for _, values := range partitions {
		specs, structs = append(specs, spec(values)), append(structs, v.partition(n, values))
	}
	body := v.about(n)
	if body["partitions"] = specs; kind != "DROP_PARTITION" {
		body["partitionListJson"] = structs
	}
	return v.Event(kind, n, body)
}

// AlterPartition is also the event of a partition's rename.
func (v Version) AlterPartition(n hive.TableName, from, to []string) hive.Event {
	body := v.about(n)
	body["keyValues"], body["partitionObjBeforeJson"], body["partitionObjAfterJson"] = spec(from), v.partition(n, from), v.partition(n, to)
	return v.Event("ALTER_PARTITION", n, body)
}

// Insert is about a partition or, with no values, a table that has none.
func (v Version) Insert(n hive.TableName, values []string) hive.Event {
	body := v.about(n)
	switch body["files"] = []string{location(n) + "/000000_0"}; {
	case v == Hive2:
		delete(body, "tableObjJson")
		body["partKeyVals"] = spec(values)
	case values == nil:
		body["ptnObjJson"] = nil
	default:
		body["ptnObjJson"] = v.partition(n, values)
	}
	return v.Event("INSERT", n, body)
}

// Statistics is about a partition's columns or, with no values, a table's. Only Hive 4 writes it.
func (v Version) Statistics(n hive.TableName, values []string) hive.Event {
	body := Object{"database": n.Database, "tableObjJson": v.table(n), "colStatsJson": Text(statistics(n))}
	if values == nil {
		return v.Event("UPDATE_TBL_COL_STAT_EVENT", n, body)
	}
	body["partVals"] = values
	return v.Event("UPDATE_PART_COL_STAT_EVENT", n, body)
}

// CommitTransaction has no name on its envelope, but on Hive 4 its body says what was written.
func (v Version) CommitTransaction(id int, written hive.TableName) hive.Event {
	body := Object{"txnid": id}
	if v == Hive4 {
		body["databases"], body["tables"], body["tableObjs"] = []string{written.Database}, []string{written.Table}, []string{v.table(written)}
	}
	return v.Event("COMMIT_TXN", hive.TableName{}, body)
}

func (v Version) about(n hive.TableName) Object {
	body := Object{"db": n.Database, "table": n.Table, "tableObjJson": v.table(n)}
	if v != Hive2 {
		body["tableType"] = hive.ExternalTable
	}
	return body
}

func (v Version) table(n hive.TableName) string {
	s := Object{"1": str(n.Table), "2": str(n.Database), "7": rec(Object{"2": str(location(n))}), "12": str(hive.ExternalTable)}
	if v == Hive4 {
		s["16"], s["21"] = rec(Object{"1": str("hive"), "2": str(n.Database), "3": str(n.Table)}), rec(statistics(n))
	}
	return Text(s)
}

func (v Version) partition(n hive.TableName, values []string) string {
	list := []any{"str", len(values)}
	for _, value := range values {
		list = append(list, value)
	}
	s := Object{"1": Object{"lst": list}, "2": str(n.Database), "3": str(n.Table), "6": rec(Object{"2": str(location(n) + "/p")})}
	if v == Hive4 {
		s["12"] = rec(statistics(n))
	}
	return Text(s)
}

func statistics(n hive.TableName) Object {
	return Object{"1": rec(Object{"2": str(n.Database), "3": str(n.Table)})}
}

// spec names the columns against the alphabet, as a body need not have them in the table's order.
func spec(values []string) Object {
	columns := Object{}
	for i, value := range values {
		columns[fmt.Sprint("p", len(values)-i)] = value
	}
	return columns
}

func location(n hive.TableName) string {
	return Warehouse + strings.ToLower(n.Database+".db/"+n.Table)
}

func str(text string) Object { return Object{"str": text} }
func rec(s Object) Object    { return Object{"rec": s} }
