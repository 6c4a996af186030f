//go:build interop

package faults

// class is what an operation asks of a metastore.
type class int

const (
	creation   class = iota
	alteration       // of a table or view
	renaming
	databaseChange
	removal
)

// operation is a write that the matrix puts through every fault.
type operation struct {
	name  string
	class class
	kind  kind
	setup []write
	ours  write
	rival []write // made in turn, starting when the fault fires
}

// cannotFence reports whether a write that does not arrive has to end as abandoned.
func (s *site) cannotFence(op operation) bool {
	return s.isMetastore() && (op.class != alteration && op.class != renaming || !s.conditional)
}

func operations(s *site) []operation {
	empty := []write{createNamespace("setup")}
	with := func(writes ...write) []write { return append(empty[:1:1], writes...) }
	// Whichever of these is possible puts the rival before us or on top of us.
	claimName := func(k kind) []write { return []write{k.create("t", "rival1"), k.change("t", "rival2")} }
	reuseName := func(k kind) []write {
		return []write{k.change("t", "rival1"), k.change("u", "rival2"), k.create("t", "rival3")}
	}
	table := with(tables.create("t", "setup"))
	appends := []write{appendTo("t", "rival1"), appendTo("t", "rival2")}
	changes := []write{tables.change("t", "rival1"), tables.change("t", "rival2")}

	ops := []operation{
		{"create namespace", creation, tables, nil, createNamespace("ours"), []write{createNamespace("rival1"), updateNamespace("rival2")}},
		{"update namespace", databaseChange, tables, empty, updateNamespace("ours"), []write{updateNamespace("rival1")}},
		{"drop namespace", removal, tables, empty, dropNamespace(), []write{tables.create("t", "rival1")}},
		{"staged create", creation, tables, empty, stagedCreate("t", "ours"), claimName(tables)},
		{"append", alteration, tables, table, firstAppend("t", "ours"), appends},
		{"overwriting register", alteration, tables, table, tables.register("t", "ours", true), changes},
		{"unregister", removal, tables, table, unregister("t"), reuseName(tables)},
		{"replace view", alteration, views, with(views.create("t", "setup")), views.change("t", "ours"), []write{views.change("t", "rival1")}},
	}
	for k, noun := range map[kind]string{tables: " table", views: " view"} {
		object := with(k.create("t", "setup"))
		ops = append(ops,
			operation{"create" + noun, creation, k, empty, k.create("t", "ours"), claimName(k)},
			operation{"register" + noun, creation, k, empty, k.register("t", "ours", false), claimName(k)},
			operation{"rename" + noun, renaming, k, object, k.rename("t", "u"), reuseName(k)},
			operation{"drop" + noun, removal, k, object, k.drop("t"), reuseName(k)},
		)
	}
	if !s.isMetastore() {
		both := with(tables.create("t", "setup"), tables.create("u", "setup"))
		return append(ops, operation{"transaction", alteration, tables, both, transaction("ours", "t", "u"), changes})
	}
	if s.conditional {
		ops = append(ops, operation{"lock-free append", alteration, tables, with(lockFreeTable), firstAppend("t", "ours"), appends})
	}
	return append(ops, operation{"transaction", alteration, tables, table, transaction("ours", "t"), changes})
}

var lockFreeTable = createWith("t", "setup", "engine.hive.lock-enabled", "false")
