package hive

import (
	"strings"

	"github.com/lakegate/lakegate/internal/hive/wire"
)

// A translation answers a call through other methods. It returns the result, or nil if there is none.
type translation func(args wire.Struct, call caller) (wire.Value, error)

// caller calls a method of the table, and returns its result.
type caller func(method string, args wire.Struct) (wire.Value, error)

// An argument makes one argument of a request's fields, or nil to leave it unset.
type argument func(request wire.Struct) wire.Value

func field(id int16) argument {
	return func(request wire.Struct) wire.Value { return wire.Get[wire.Value](request, id) }
}

// fieldOr is a field whose default the older method does not share.
func fieldOr(id int16, fallback wire.Value) argument {
	return func(request wire.Struct) wire.Value {
		if v, ok := wire.Lookup[wire.Value](request, id); ok {
			return v
		}
		return fallback
	}
}

// environment is an EnvironmentContext. Hive 4 may leave out its properties, on which older servers fail.
func environment(id int16) argument {
	return func(request wire.Struct) wire.Value {
		context, ok := wire.Lookup[wire.Struct](request, id)
		if !ok {
			return nil
		}
		return context.With(1, fieldOr(1, wire.StringMap(nil))(context))
	}
}

// inCatalog is a database's name, which carries its catalog's where a method has no argument for that.
func inCatalog(catalog, database int16) argument {
	return func(request wire.Struct) wire.Value {
		name := request.Text(database)
		if request.Text(catalog) == "" || strings.HasPrefix(name, "@") {
			return wire.String(name)
		}
		return wire.String("@" + request.Text(catalog) + "#" + name)
	}
}

func build(request wire.Struct, arguments ...argument) wire.Struct {
	var args wire.Struct
	for i, argument := range arguments {
		if v := argument(request); v != nil {
			args = append(args, wire.Field{ID: int16(i + 1), Value: v})
		}
	}
	return args
}

// spread translates a method that takes one request into an older one that takes its fields.
func spread(method string, arguments ...argument) translation {
	return func(args wire.Struct, call caller) (wire.Value, error) {
		return call(method, build(wire.Get[wire.Struct](args, 1), arguments...))
	}
}

// spreadTable is spread for a request that starts with a catalog, a database and a table.
func spreadTable(method string, more ...argument) translation {
	return spread(method, append([]argument{inCatalog(1, 2), field(3)}, more...)...)
}

// gather translates a method that starts with a database and a table into one that takes a request of them.
func gather(method string) translation {
	return func(args wire.Struct, call caller) (wire.Value, error) {
		const requestCatalog = 4
		prefix, database := SplitCatalog(args.Text(1))
		request := build(args, field(1), field(2)).With(1, wire.String(database))
		if prefix != "" {
			request = request.With(requestCatalog, wire.String(strings.Trim(prefix, "@#")))
		}
		response, err := call(method, wire.Args(request))
		fields, _ := response.(wire.Struct)
		return wire.Get[wire.Value](fields, 1), err
	}
}

// wrapped makes the result, if there is one, the first field of a response.
func (t translation) wrapped() translation {
	return func(args wire.Struct, call caller) (wire.Value, error) {
		result, err := t(args, call)
		if result == nil {
			return wire.Struct{}, err
		}
		return wire.Args(result), err
	}
}

// ifSet uses t if the request sets the field.
func (t translation) ifSet(id int16, otherwise translation) translation {
	return func(args wire.Struct, call caller) (wire.Value, error) {
		if isSet(wire.Get[wire.Struct](args, 1), id) {
			return t(args, call)
		}
		return otherwise(args, call)
	}
}

// isSet reports whether a field holds anything but an empty list or string.
func isSet(request wire.Struct, id int16) bool {
	switch v := wire.Get[wire.Value](request, id).(type) {
	case wire.List:
		return len(v.Items) > 0
	case wire.String:
		return v != ""
	default:
		return v != nil
	}
}

// constant answers without a call, for a thing that a server without the method cannot have.
func constant(result wire.Value) translation {
	return func(wire.Struct, caller) (wire.Value, error) { return result, nil }
}
