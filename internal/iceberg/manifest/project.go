package manifest

import (
	"github.com/twmb/avro"

	"github.com/lakegate/lakegate/internal/errs"
)

// fields says where a record's wanted fields go, by name. Each is an *int64, a
// *string, or the fields of a nested record.
type fields map[string]any

// A step moves a cursor past one value.
type step func(*cursor)

// compile returns the step that reads a record of the writer's schema.
func compile(schema string, wanted fields) (step, error) {
	parsed, err := avro.Parse(schema, avro.WithLaxNames(nil)) // partition fields are named after columns
	if err != nil {
		return nil, err
	}
	c := compiler{named: map[string]step{}}
	read := c.value(parsed.Root(), wanted)
	return read, c.err
}

type compiler struct {
	named map[string]step // the fixed and enum types so far; no manifest names a record twice
	err   error
}

// value returns the step that stores a value in target, or skips it if that is nil.
func (k *compiler) value(node *avro.SchemaNode, target any) step {
	switch node.Type {
	case "null":
		return func(*cursor) {}
	case "union":
		return k.union(node.Branches, target)
	}
	switch target := target.(type) {
	case nil:
		return k.skip(node)
	case *int64:
		if isLong(node) {
			return func(c *cursor) { *target = c.long() }
		}
	case *string:
		if isSized(node) {
			return func(c *cursor) { *target = string(c.sized()) }
		}
	case fields:
		if node.Type == "record" {
			return k.record(node, target)
		}
	}
	return k.refuse(node)
}

func isLong(node *avro.SchemaNode) bool  { return node.Type == "int" || node.Type == "long" }
func isSized(node *avro.SchemaNode) bool { return node.Type == "string" || node.Type == "bytes" }

func (k *compiler) refuse(node *avro.SchemaNode) step {
	k.err = errs.Unsupported.Errorf("its schema has the type %.64q where no manifest's does", node.Type)
	return nil
}

func (k *compiler) union(nodes []avro.SchemaNode, target any) step {
	branches := make([]step, len(nodes))
	for i := range nodes {
		branches[i] = k.value(&nodes[i], target)
	}
	return func(c *cursor) {
		if i := c.long(); i >= 0 && i < int64(len(branches)) {
			branches[i](c)
		} else {
			c.fail()
		}
	}
}

func (k *compiler) record(node *avro.SchemaNode, wanted fields) step {
	steps := make([]step, len(node.Fields))
	for i, field := range node.Fields {
		steps[i] = k.value(&field.Type, wanted[field.Name])
	}
	return func(c *cursor) {
		for _, read := range steps {
			read(c)
		}
	}
}

func (k *compiler) skip(node *avro.SchemaNode) step {
	switch node.Type {
	case "boolean":
		return skipBytes(1)
	case "float":
		return skipBytes(4)
	case "double":
		return skipBytes(8)
	case "int", "long":
		return (*cursor).skipLong
	case "string", "bytes":
		return (*cursor).skipSized
	case "fixed":
		return k.define(node, skipBytes(node.Size))
	case "enum":
		return k.define(node, (*cursor).skipLong)
	case "record":
		return k.record(node, nil)
	case "array":
		if fast := skipStatistics(node.Items); fast != nil {
			return fast
		}
		return skipItems(k.value(node.Items, nil))
	case "map":
		value := k.value(node.Values, nil)
		return skipItems(func(c *cursor) {
			c.sized()
			value(c)
		})
	}
	if known, ok := k.named[node.Type]; ok {
		return known
	}
	return k.refuse(node)
}

func (k *compiler) define(node *avro.SchemaNode, skip step) step {
	k.named[node.Name], k.named[node.Namespace+"."+node.Name] = skip, skip
	return skip
}

func skipBytes(n int) step { return func(c *cursor) { c.take(int64(n)) } }

func skipItems(item step) step {
	return func(c *cursor) {
		for n := c.items(); n > 0; n = c.items() {
			for last := -1; n > 0 && c.at != last; n-- { // if one item is empty, so are the rest
				last = c.at
				item(c)
			}
		}
	}
}

// skipStatistics skips an array of counts or bounds by column, or is nil if the
// items are anything else. Such arrays are most of a manifest.
func skipStatistics(item *avro.SchemaNode) step {
	if item.Type != "record" || len(item.Fields) != 2 || !isLong(&item.Fields[0].Type) {
		return nil
	}
	bounds := isSized(&item.Fields[1].Type)
	if !bounds && !isLong(&item.Fields[1].Type) {
		return nil
	}
	return func(c *cursor) {
		for n := c.items(); n > 0; n = c.items() {
			for range n {
				if c.skipLong(); bounds {
					c.skipSized()
				} else {
					c.skipLong()
				}
			}
		}
	}
}
