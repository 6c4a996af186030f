//go:build interop

package freshness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/wire"
)

// read is one question to a door, with the way to learn its answer from the source.
type read struct {
	label string
	table hive.TableName // the source's, if the answer depends on that table alone
	got   func(context.Context) (string, error)
	want  func(context.Context, *truth) (string, error)
	last  string // what it got
}

// catalog is the metastore as one lakegate shows it under one rule.
type catalog struct {
	name   string
	rule   rule
	within time.Duration // its consistency; 0 for strict
	url    string        // of its REST routes
	door   client
	reads  []read
}

// subject is a database, or a table, under both of its names.
type subject struct{ local, source hive.TableName }

// planReads lists every read. Each keeps one spelling of its names, so that it meets its own entry again.
func (c *catalog) planReads(r *rand.Rand) {
	c.planCatalogReads()
	for _, local := range c.rule.askedFor("", databases) {
		database := c.rule.sourceDatabase(local)
		locals := c.rule.askedFor(database+".", tables)
		c.planDatabaseReads(r, subject{hive.TableName{Database: local}, hive.TableName{Database: database}}, locals)
		if database == absent {
			locals = []string{pick(r, locals)}
		}
		for _, table := range locals {
			c.planTableReads(r, subject{
				hive.TableName{Database: local, Table: table},
				hive.TableName{Database: database, Table: c.rule.sourceTable(database, table)},
			})
		}
	}
}

func (c *catalog) thrift(table hive.TableName, w view, method string, local, source []wire.Value) {
	w.rule = c.rule
	c.reads = append(c.reads, read{
		label: method + render(wire.Args(local...), 0), table: table,
		got: func(ctx context.Context) (string, error) { return describe(c.door.call(ctx, method, local...)) },
		want: func(ctx context.Context, t *truth) (string, error) {
			v, err := t.call(ctx, method, source...)
			v, _ = w.show(v)
			return describe(v, err)
		},
	})
}

func args(all ...wire.Value) []wire.Value { return all }

const notFound = "404"

// rest plans a GET, and with head a HEAD too.
func (c *catalog) rest(table hive.TableName, path string, head bool, summary func(restReply) string, want func(context.Context, *truth) (string, error)) {
	c.reads = append(c.reads, read{label: "GET " + path, table: table, want: want, got: func(ctx context.Context) (string, error) {
		code, body, err := request(ctx, http.MethodGet, c.url+path, "")
		var reply restReply
		switch {
		case err != nil, code == http.StatusNotFound:
			return notFound, err
		case code != http.StatusOK:
			return fmt.Sprint(code, " ", string(body)), nil
		}
		err = json.Unmarshal(body, &reply)
		return summary(reply), err
	}})
	if !head {
		return
	}
	c.reads = append(c.reads, read{
		label: "HEAD " + path, table: table,
		got: func(ctx context.Context) (string, error) {
			code, _, err := request(ctx, http.MethodHead, c.url+path, "")
			return fmt.Sprint(code), err
		},
		want: func(ctx context.Context, t *truth) (string, error) {
			if answer, err := want(ctx, t); answer == notFound || err != nil {
				return answer, err
			}
			return fmt.Sprint(http.StatusNoContent), nil
		},
	})
}

func (c *catalog) planCatalogReads() {
	var none hive.TableName
	everything := args(str("*"), str("*"), list())
	c.thrift(none, view{}, "get_all_databases", nil, nil)
	c.thrift(none, view{databasePattern: "s*"}, "get_databases", args(str("s*")), args(str("*")))
	c.thrift(none, view{}, "get_all_functions", nil, nil)
	c.thrift(none, view{}, "get_table_meta", everything, everything)
	c.thrift(none, view{databasePattern: "s*", tablePattern: "o*"}, "get_table_meta", args(str("s*"), str("o*"), list()), everything)
	c.rest(none, "/namespaces", false,
		func(reply restReply) string { return render(list(slices.Concat(reply.Namespaces...)...), 0) },
		func(ctx context.Context, t *truth) (string, error) {
			all, err := t.call(ctx, "get_all_databases")
			all, _ = view{rule: c.rule}.show(all)
			return render(all, 0), err
		})
}

func (c *catalog) planDatabaseReads(r *rand.Rand, s subject, localTables []string) {
	var none hive.TableName
	local, source, w := str(spell(r, s.local.Database)), str(s.source.Database), view{database: s.source.Database}
	plan := func(method string, more ...wire.Value) {
		c.thrift(none, w, method, append(args(local), more...), append(args(source), more...))
	}
	plan("get_database")
	plan("get_all_tables")
	plan("get_tables_by_type", str("*"), str(hive.VirtualView))
	plan("get_functions", str("*"))
	for _, function := range functions {
		plan("get_function", str(function))
	}
	c.thrift(none, view{database: w.database, tablePattern: "o*"}, "get_tables", args(local, str("o*")), args(source, str("*")))
	c.thrift(none, w, "get_table_objects_by_name", args(local, list(localTables...)), args(source, list(tables...)))

	path := "/namespaces/" + string(local)
	c.rest(none, path, true,
		func(reply restReply) string { return "mark " + reply.Properties["mark"] },
		func(ctx context.Context, t *truth) (string, error) {
			database, err := t.object(ctx, "get_database", source)
			if database == nil {
				return notFound, err
			}
			return "mark " + hive.Database(database).Parameters()["mark"], err
		})
	for route, k := range icebergRoutes {
		c.rest(none, path+route, false, listedNames, func(ctx context.Context, t *truth) (string, error) {
			return c.listing(ctx, t, s.source.Database, k)
		})
	}
}

var icebergRoutes = map[string]kind{"/tables": iceberg, "/views": icebergView}

func listedNames(reply restReply) string {
	var names []string
	for _, id := range reply.Identifiers {
		names = append(names, strings.ToLower(strings.Join(id.Namespace, "."))+"."+id.Name)
	}
	return render(list(names...), 0)
}

func (c *catalog) listing(ctx context.Context, t *truth, database string, k kind) (string, error) {
	if found, err := t.object(ctx, "get_database", str(database)); found == nil {
		return notFound, err
	}
	var names []string
	for _, table := range tables {
		found, err := t.object(ctx, "get_table", str(database), str(table))
		if err != nil {
			return "", err
		}
		if local := c.rule.localTable(database, table); local != "" && kindOf(hive.Table(found)) == k {
			names = append(names, c.rule.localDatabase(database)+"."+local)
		}
	}
	return render(list(names...), 0), nil
}

func (c *catalog) planTableReads(r *rand.Rand, s subject) {
	local := args(str(spell(r, s.local.Database)), str(spell(r, s.local.Table)))
	source, w := args(str(s.source.Database), str(s.source.Table)), view{database: s.source.Database}
	plan := func(method string, more ...wire.Value) {
		c.thrift(s.source, w, method, slices.Concat(local, more), slices.Concat(source, more))
	}
	planRequest := func(method string, more ...wire.Value) {
		c.thrift(s.source, w, method, args(wire.Args(slices.Concat(local, more)...)), args(wire.Args(slices.Concat(source, more)...)))
	}
	plan("get_table")
	planRequest("get_table_req")
	planRequest("get_table_statistics_req", list("c0"))
	plan("get_partition_names", noLimit)
	plan("get_partitions", noLimit)
	plan("get_partitions_by_filter", str(`p > "a"`), noLimit)
	plan("get_partitions_by_names", list(partitionName(values[0]), partitionName(values[1])))
	plan("get_partition", list(values[0]))
	plan("get_partition_with_auth", list(values[1]), str("test"), list())
	plan("get_partition_by_name", str(partitionName(values[2])))
	planRequest("get_partitions_statistics_req", list("c0"), list(partitionName(values[0])))

	for route, k := range icebergRoutes {
		c.rest(s.source, fmt.Sprintf("/namespaces/%s%s/%s", local[0], route, local[1]), true,
			func(reply restReply) string { return fmt.Sprint(reply.MetadataLocation, reply.Metadata) },
			func(ctx context.Context, t *truth) (string, error) {
				found, err := t.object(ctx, "get_table", source...)
				if err != nil || kindOf(hive.Table(found)) != k {
					return notFound, err
				}
				file := hive.Table(found).Parameters()["metadata_location"]
				m, err := readMetadata(file)
				return fmt.Sprint(file, m), err
			})
	}
}

func partitionName(value string) string { return "p=" + strings.ReplaceAll(value, "/", "%2F") }

func readMetadata(file string) (m metadata, _ error) {
	text, err := os.ReadFile(strings.TrimPrefix(file, "file://"))
	if err != nil {
		return m, err
	}
	err = json.Unmarshal(text, &m)
	return m, err
}
