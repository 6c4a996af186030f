//go:build interop

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// write is a request, and a model of it.
type write struct {
	// request may prepare through the direct gateway.
	request func(*trial) request
	// apply makes the write in a world, or reports that it is impossible there.
	apply func(world) bool
}

const schema = `{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}`

func post(path, format string, args ...any) request {
	return request{method: http.MethodPost, path: path, body: fmt.Sprintf(format, args...)}
}

func (tr *trial) identifier(name string) string {
	return fmt.Sprintf(`{"namespace": [%q], "name": %q}`, tr.ns, name)
}

func (w world) has(name string) bool {
	_, ok := w[name]
	return ok
}

func creating(name, writer string) func(world) bool {
	return func(w world) bool {
		possible := !w.has(name) && (name == namespace || w.has(namespace))
		w[name] = writer
		return possible
	}
}

func changing(writer string, names ...string) func(world) bool {
	return func(w world) bool {
		for _, name := range names {
			if !w.has(name) {
				return false
			}
			w[name] += " " + writer
		}
		return true
	}
}

func removing(name string) func(world) bool {
	return func(w world) bool {
		possible := w.has(name) && (name != namespace || len(w) == 1)
		delete(w, name)
		return possible
	}
}

func createNamespace(writer string) write {
	return write{func(tr *trial) request {
		return post("/v1/lake/namespaces", `{"namespace": [%q], "properties": {%q: "signed"}}`, tr.ns, writer)
	}, creating(namespace, writer)}
}

func updateNamespace(writer string) write {
	return write{
		func(tr *trial) request { return post(tr.path("properties"), `{"updates": {%q: "signed"}}`, writer) },
		func(w world) bool {
			possible := w.has(namespace)
			w[namespace] = strings.Join(slices.Sorted(strings.FieldsSeq(w[namespace]+" "+writer)), " ")
			return possible
		},
	}
}

func dropNamespace() write {
	return write{func(tr *trial) request { return request{method: http.MethodDelete, path: tr.path()} }, removing(namespace)}
}

func viewVersion(writer string) string {
	return fmt.Sprintf(`{"version-id": 1, "timestamp-ms": %d, "schema-id": 0, "summary": {"writer": %[2]q}, "default-namespace": ["db"],
		"representations": [{"type": "sql", "sql": "SELECT '%[2]s'", "dialect": "spark"}]}`, time.Now().UnixMilli(), writer)
}

func signature(writer string) string {
	return fmt.Sprintf(`{"action": "set-properties", "updates": {"writer": %q}}`, writer)
}

func (k kind) create(name, writer string) write {
	return write{func(tr *trial) request {
		if k == views {
			return post(tr.path("views"), `{"name": %q, "schema": %s, "view-version": %s, "properties": {}}`, name, schema, viewVersion(writer))
		}
		return post(tr.path("tables"), `{"name": %q, "schema": %s, "properties": {"writer": %q}}`, name, schema, writer)
	}, creating(name, writer)}
}

// change is a commit with no requirement, which is planned again when it loses a race.
func (k kind) change(name, writer string) write {
	return write{func(tr *trial) request {
		updates := signature(writer)
		if k == views {
			updates = `{"action": "add-view-version", "view-version": ` + viewVersion(writer) + `},
				{"action": "set-current-view-version", "view-version-id": -1}`
		}
		return post(tr.path(string(k), name), `{"requirements": [], "updates": [%s]}`, updates)
	}, changing(writer, name)}
}

// register names the file of an object that it first creates and drops.
func (k kind) register(name, writer string, overwrite bool) write {
	return write{func(tr *trial) request {
		var donor loaded
		tr.decode(tr.must(tr.direct, k.create("donor", writer).request(tr)).body, &donor)
		tr.do(k.drop("donor"))
		route := map[kind]string{tables: "register", views: "register-view"}[k]
		return post(tr.path(route), `{"name": %q, "metadata-location": %q, "overwrite": %t}`, name, donor.Location, overwrite)
	}, func(w world) bool { return creating(name, writer)(w) || overwrite }}
}

func (k kind) rename(from, to string) write {
	return write{func(tr *trial) request {
		return post("/v1/lake/"+string(k)+"/rename", `{"source": %s, "destination": %s}`, tr.identifier(from), tr.identifier(to))
	}, func(w world) bool { return creating(to, w[from])(w) && removing(from)(w) }}
}

func (k kind) drop(name string) write {
	return write{func(tr *trial) request {
		return request{method: http.MethodDelete, path: tr.path(string(k), name)}
	}, removing(name)}
}

func unregister(name string) write {
	return write{func(tr *trial) request { return post(tr.path("tables", name, "unregister"), "") }, removing(name)}
}

// createWith creates a table that has a property.
func createWith(name, writer, key, value string) write {
	return write{func(tr *trial) request {
		return post(tr.path("tables"), `{"name": %q, "schema": %s, "properties": {"writer": %q, %q: %q}}`, name, schema, writer, key, value)
	}, creating(name, writer)}
}

// snapshot returns the updates that add a snapshot to base.
func (tr *trial) snapshot(base metadata, writer string) string {
	id, parent := 1+rand.Int64N(1<<62), ""
	if base.Current > 0 {
		parent = fmt.Sprintf(`"parent-snapshot-id": %d,`, base.Current)
	}
	list := filepath.Join(strings.TrimPrefix(tr.location, "file://"), fmt.Sprintf("snap-%d.avro", id))
	if err := os.WriteFile(list, nil, 0o600); err != nil {
		tr.Error(err)
	}
	return fmt.Sprintf(`{"action": "add-snapshot", "snapshot": {"snapshot-id": %[1]d, %[2]s "sequence-number": %[3]d,
			"timestamp-ms": %[4]d, "summary": {"operation": "append"}, "manifest-list": "file://%[5]s"}},
		{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": %[1]d}, %[6]s`,
		id, parent, base.Sequence+1, time.Now().UnixMilli(), list, signature(writer))
}

// appendTo adds a snapshot, on the condition that no other is added between making the request and applying it.
func appendTo(name, writer string) write {
	return write{func(tr *trial) request {
		var table loaded
		tr.load(&table, "tables", name)
		head := "null"
		if table.Metadata.Current > 0 {
			head = fmt.Sprint(table.Metadata.Current)
		}
		return post(tr.path("tables", name),
			`{"requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": %s}], "updates": [%s]}`,
			head, tr.snapshot(table.Metadata, writer))
	}, changing(writer, name)}
}

// firstAppend is an append whose request is made before anyone else has appended.
func firstAppend(name, writer string) write {
	w := appendTo(name, writer)
	return write{w.request, func(now world) bool { return !strings.Contains(now[name], " ") && w.apply(now) }}
}

// stagedCreate is the commit that ends CREATE TABLE AS SELECT.
func stagedCreate(name, writer string) write {
	return write{func(tr *trial) request {
		var staged struct {
			Metadata struct {
				Location string
				UUID     string `json:"table-uuid"`
			}
		}
		tr.decode(tr.must(tr.direct, post(tr.path("tables"), `{"name": %q, "schema": %s, "stage-create": true}`, name, schema)).body, &staged)
		return post(tr.path("tables", name), `{"requirements": [{"type": "assert-create"}], "updates": [
			{"action": "assign-uuid", "uuid": %q}, {"action": "upgrade-format-version", "format-version": 2},
			{"action": "add-schema", "schema": %s}, {"action": "set-current-schema", "schema-id": -1},
			{"action": "add-spec", "spec": {"spec-id": 0, "fields": []}}, {"action": "set-default-spec", "spec-id": -1},
			{"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}}, {"action": "set-default-sort-order", "sort-order-id": -1},
			{"action": "set-location", "location": %q}, %s]}`,
			staged.Metadata.UUID, schema, staged.Metadata.Location, tr.snapshot(metadata{}, writer))
	}, creating(name, writer)}
}

func transaction(writer string, names ...string) write {
	return write{func(tr *trial) request {
		var changes []string
		for _, name := range names {
			changes = append(changes, fmt.Sprintf(`{"identifier": %s, "requirements": [], "updates": [%s]}`, tr.identifier(name), signature(writer)))
		}
		return post("/v1/lake/transactions/commit", `{"table-changes": [%s]}`, strings.Join(changes, ","))
	}, changing(writer, names...)}
}
