package iceberg

// A column is a field at any depth of a schema.
type column struct {
	*Field
	path      string // such as "points.element.x"
	shortPath string // such as "points.x"
	repeated  bool   // it lies in a list or map
	nullable  bool   // it, or something that holds it, is optional
}

// columns indexes a schema. It is built when needed and not kept, as few
// commits need it.
type columns struct {
	all       []column
	byID      map[int32]int
	byPath    map[string]int32
	highestID int32
	pathBytes int
}

// maxPathBytes bounds the sum of a schema's paths, which can be far longer
// than the schema: each repeats the names of all that holds it.
const maxPathBytes = 64 << 20

// columns validates s and indexes it.
func (s *Schema) columns() (*columns, error) {
	n := len(s.Fields)
	c := &columns{all: make([]column, 0, n), byID: make(map[int32]int, n), byPath: make(map[string]int32, n)}
	if err := c.addChildren(&Struct{Fields: s.Fields}, column{}); err != nil {
		return nil, err
	}
	for _, col := range c.all {
		if _, taken := c.byPath[col.shortPath]; !taken {
			c.byPath[col.shortPath] = col.ID
		}
	}
	for _, id := range s.IdentifierFieldIDs {
		if err := c.checkIdentifier(id); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *columns) addChildren(t Type, parent column) error {
	fields := children(t)
	for i := range fields {
		col := parent.child(&fields[i], family(t) != "struct")
		if err := c.add(col); err != nil {
			return err
		}
		if err := c.addChildren(col.Type, col); err != nil {
			return err
		}
	}
	return nil
}

func (c column) child(f *Field, repeated bool) column {
	child := column{f, f.Name, f.Name, c.repeated || repeated, c.nullable || !f.Required}
	if c.Field != nil {
		child.path, child.shortPath = c.path+"."+f.Name, c.shortPath+"."+f.Name
	}
	if repeated && f.Name != "key" && family(f.Type) == "struct" {
		child.shortPath = c.shortPath
	}
	return child
}

func (c *columns) add(col column) error {
	if c.pathBytes += len(col.path); c.pathBytes > maxPathBytes {
		return invalid("the full names of the schema's fields are past the limit of %d bytes", maxPathBytes)
	}
	if id, taken := c.byPath[col.path]; taken {
		return invalid("Invalid schema: multiple fields for name %s: %d and %d", col.path, id, col.ID)
	}
	if other, taken := c.find(col.ID); taken {
		return invalid("Invalid schema: multiple fields for id %d: %s and %s", col.ID, other.path, col.path)
	}
	if col.Required && col.Type == Primitive("unknown") {
		return invalid("Cannot create required field with unknown type: %s", col.path)
	}
	c.byID[col.ID], c.byPath[col.path] = len(c.all), col.ID
	c.all = append(c.all, col)
	c.highestID = max(c.highestID, col.ID)
	return nil
}

func (c *columns) find(id int32) (column, bool) {
	if i, ok := c.byID[id]; ok {
		return c.all[i], true
	}
	return column{}, false
}

func (c *columns) checkIdentifier(id int32) error {
	col, ok := c.find(id)
	var fault string
	switch {
	case !ok:
		return invalid("Cannot add fieldId %d as an identifier field: field does not exist", id)
	case !isScalar(col.Type):
		fault = "not a primitive type field"
	case !col.Required:
		fault = "not a required field"
	case col.Type == Primitive("float") || col.Type == Primitive("double"):
		fault = "must not be float or double field"
	case col.repeated:
		fault = "must not be nested in a list or map"
	case col.nullable:
		fault = "must not be nested in an optional field"
	default:
		return nil
	}
	return invalid("Cannot add field %s as an identifier field: %s", col.path, fault)
}

// checkFormat refuses what came after the given table format.
func (c *columns) checkFormat(format int32) error {
	for _, col := range c.all {
		if since := sinceFormat[family(col.Type)]; format < since {
			return invalid("Invalid schema for v%d: Invalid type for %s: %s is not supported until v%d",
				format, col.path, col.Type, since)
		}
		if col.initialDefault != nil && format < 3 {
			return invalid("Invalid schema for v%d: Invalid initial default for %s: non-null default (%s) is not supported until v3",
				format, col.path, col.initialDefault)
		}
	}
	return nil
}
