package hive

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// Databases returns the names of all databases.
func (c *Client) Databases(ctx context.Context) ([]string, error) {
	list, err := result[wire.List](c.call(ctx, request{method: getAllDatabases}))
	return list.Strings(), err
}

// Database returns the database with a lower-case name, or nil if there is none.
func (c *Client) Database(ctx context.Context, name string) (Database, error) {
	db, err := result[wire.Struct](c.call(ctx, request{method: getDatabase, args: wire.Args(wire.String(name))}))
	thrown, ok := errors.AsType[*Exception](err)
	if !ok || thrown.Type != NoSuchObject {
		return Database(db), err
	}
	// A server whose own database failed throws this too, with the cause after the name.
	if strings.Contains(thrown.Message, name+": ") {
		if all, listErr := c.Databases(ctx); listErr != nil || slices.Contains(all, name) {
			return nil, err
		}
	}
	return nil, nil
}

// CreateDatabase is a write.
func (c *Client) CreateDatabase(ctx context.Context, db Database) error {
	return c.send(ctx, nil, createDatabase, wire.Struct(db))
}

// AlterDatabase is a write, sent only while held is ours. A server silently
// keeps what it cannot change: on 2.3, the description and the location.
func (c *Client) AlterDatabase(ctx context.Context, held *Lock, db Database) error {
	return c.send(ctx, held, alterDatabase, wire.String(db.Name()), wire.Struct(db))
}

// DropDatabase is a write that forgets an empty database and leaves its folder.
func (c *Client) DropDatabase(ctx context.Context, name string) error {
	const deleteData, cascade = wire.Bool(false), wire.Bool(false)
	return c.send(ctx, nil, dropDatabase, wire.String(name), deleteData, cascade)
}

// TableNames returns the names of a database's tables and views: none if it is missing.
func (c *Client) TableNames(ctx context.Context, database string) ([]string, error) {
	list, err := result[wire.List](c.call(ctx, request{method: getAllTables, args: wire.Args(wire.String(database))}))
	return list.Strings(), err
}

// capabilities holds INSERT_ONLY_TABLES, without which a server refuses to
// show such a table, and with it every table that is asked for in the same call.
var capabilities = wire.Args(wire.List{Elem: wire.TypeI32, Items: []wire.Value{wire.I32(2)}})

// Table returns a table or view, or nil if it or its database is missing.
func (c *Client) Table(ctx context.Context, name TableName) (Table, error) {
	return c.TableFor(ctx, Caller{}, name)
}

// TableFor is [Client.Table] on behalf of a caller.
func (c *Client) TableFor(ctx context.Context, caller Caller, name TableName) (Table, error) {
	args := wire.Args(wire.Args(wire.String(name.Database), wire.String(name.Table), capabilities))
	found, err := unwrapped[wire.Struct](c.callOrTranslate(ctx, request{method: getTableReq, args: args, caller: caller}))
	if Threw(err, NoSuchObject) {
		return nil, nil
	}
	return Table(found), err
}

// Tables returns those of the named tables and views that exist, in any order.
func (c *Client) Tables(ctx context.Context, database string, names []string) ([]Table, error) {
	args := wire.Args(wire.Args(wire.String(database), wire.StringList(names), capabilities))
	list, err := unwrapped[wire.List](c.callOrTranslate(ctx, request{method: getTablesReq, args: args}))
	var tables []Table
	for _, s := range list.Structs() {
		tables = append(tables, Table(s))
	}
	return tables, err
}

// PartitionNames returns the names of a table's partitions.
func (c *Client) PartitionNames(ctx context.Context, table TableName) ([]string, error) {
	args := wire.Args(wire.String(table.Database), wire.String(table.Table), noLimit)
	list, err := result[wire.List](c.call(ctx, request{method: getPartitionNames, args: args}))
	return list.Strings(), err
}

// Partition returns the partition called like day=1/city=x, or nil if it or its table is missing.
func (c *Client) Partition(ctx context.Context, table TableName, name string) (Partition, error) {
	args := wire.Args(wire.String(table.Database), wire.String(table.Table), wire.String(name))
	found, err := result[wire.Struct](c.call(ctx, request{method: getPartitionByName, args: args}))
	if Threw(err, NoSuchObject) {
		return nil, nil
	}
	return Partition(found), err
}

// Partitions returns those of the named partitions that exist, in any order.
func (c *Client) Partitions(ctx context.Context, table TableName, names []string) (found []Partition, _ error) {
	args := wire.Args(wire.String(table.Database), wire.String(table.Table), wire.StringList(names))
	list, err := result[wire.List](c.call(ctx, request{method: getPartitionsByNames, args: args}))
	for _, s := range list.Structs() {
		found = append(found, Partition(s))
	}
	return found, err
}

// CreateTable is a write. Like those below, it is sent only while held is
// ours, unless that is nil.
func (c *Client) CreateTable(ctx context.Context, held *Lock, t Table) error {
	return c.send(ctx, held, createTable, wire.Struct(t))
}

// AlterTable is a write that replaces a table, and renames it if t has another name.
func (c *Client) AlterTable(ctx context.Context, held *Lock, name TableName, t Table, environment map[string]string) error {
	return c.send(ctx, held, alterTable,
		wire.String(name.Database), wire.String(name.Table), wire.Struct(t), wire.Args(wire.StringMap(environment)))
}

// DropTable is a write that forgets a table or view and leaves its files.
func (c *Client) DropTable(ctx context.Context, held *Lock, name TableName) error {
	const deleteData = wire.Bool(false)
	return c.send(ctx, held, dropTable, wire.String(name.Database), wire.String(name.Table), deleteData)
}

func (c *Client) send(ctx context.Context, held *Lock, m *Method, args ...wire.Value) error {
	_, err := c.call(ctx, request{method: m, args: wire.Args(args...), held: held})
	return err
}
