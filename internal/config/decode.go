package config

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/lakegate/lakegate/internal/credential"
)

// A decoder fills a struct from YAML's syntax tree. The library's own decoder
// would stop at the first mistake, quote lines that may hold secrets, and let
// YAML's typing turn a key such as 0123 into a number. Here the field's type
// decides how a scalar's text is read, after ${...} has been expanded.
type decoder struct {
	*report
	source  source
	anchors map[string]ast.Node
}

// A defaulter is given its defaults before its keys are read.
type defaulter interface{ setDefaults() }

func decode(r *report, content []byte, into any) {
	if lines, ok := readSource(r, content); ok {
		d := decoder{report: r, source: lines, anchors: map[string]ast.Node{}}
		d.value("", lines.parse(r), reflect.ValueOf(into).Elem())
	}
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

// resolve looks through anchors, aliases and tags. It returns nil for a null.
func (d decoder) resolve(path string, node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		name := n.Name.GetToken().Value
		if earlier, ok := d.anchors[name]; ok && earlier != n.Value {
			d.addf(path, "an earlier anchor has the same name")
			return nil
		}
		d.anchors[name] = n.Value
		return d.resolve(path, n.Value)
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		target, ok := d.anchors[name]
		if !ok || slices.Contains(ast.Filter(ast.AliasType, target), node) {
			d.addf(path, "a value that starts with * must be quoted, or name an earlier anchor")
			return nil
		}
		return d.resolve(path, target)
	case *ast.TagNode:
		return d.resolve(path, n.Value)
	case *ast.NullNode:
		return nil
	}
	return node
}

func (d decoder) value(path string, node ast.Node, into reflect.Value) {
	if node = d.resolve(path, node); node == nil {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(fresh(into.Type().Elem()).Addr())
		into = into.Elem()
	}
	switch {
	case isScalar(into):
		d.scalar(path, node, into)
	case into.Kind() == reflect.Struct:
		d.structure(path, node, into)
	case into.Kind() == reflect.Slice:
		d.list(path, node, into)
	default:
		into.Set(reflect.MakeMap(into.Type()))
		d.eachKey(path, node, func(path, key string, node ast.Node) {
			element := fresh(into.Type().Elem())
			d.value(path, node, element)
			into.SetMapIndex(reflect.ValueOf(key), element)
		})
	}
}

// isScalar reports whether v is written as one value.
func isScalar(v reflect.Value) bool {
	switch v.Addr().Interface().(type) {
	case *credential.Secret, encoding.TextUnmarshaler:
		return true
	}
	return v.Kind() != reflect.Struct && v.Kind() != reflect.Map && v.Kind() != reflect.Slice
}

// fresh returns a settable value of type t, with its defaults.
func fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t)
	if d, ok := reflect.TypeAssert[defaulter](v); ok {
		d.setDefaults()
	}
	return v.Elem()
}

// eachKey visits a mapping's keys: those merged in with << first, so that its own win.
func (d decoder) eachKey(path string, node ast.Node, visit func(path, key string, value ast.Node)) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		d.addAtf(lineOf(node), "%s: %s", cmp.Or(path, "the top level"),
			cmp.Or(d.source.slip(lineOf(node)), "want keys and values, with a space after each colon"))
		return
	}
	for _, entry := range mapping.Values {
		if !entry.Key.IsMergeKey() {
			continue
		}
		for _, merged := range slices.Backward(itemsOf(entry.Value)) {
			if merged = d.resolve(path, merged); merged != nil {
				d.eachKey(path, merged, visit)
			}
		}
	}
	for _, entry := range mapping.Values {
		if entry.Key.IsMergeKey() {
			continue
		}
		key := entry.Key.GetToken().Value
		inner := strings.TrimPrefix(path+"."+key, ".")
		d.lines[inner] = lineOf(entry.Key)
		// Within braces, indentation means nothing.
		if cause := d.source.slip(d.lines[inner]); cause != "" && !mapping.IsFlowStyle {
			d.addAtf(d.lines[inner], "%s", cause)
			continue
		}
		visit(inner, key, entry.Value)
	}
}

var notKey = regexp.MustCompile(`(?s)[^\w-].*`)

func (d decoder) structure(path string, node ast.Node, into reflect.Value) {
	fields := fieldsOf(into.Type())
	d.eachKey(path, node, func(path, key string, node ast.Node) {
		if index, ok := fields[key]; ok {
			d.value(path, node, into.FieldByIndex(index))
			return
		}
		known := slices.Sorted(maps.Keys(fields))
		nearest := slices.MinFunc(known, func(a, b string) int {
			return levenshtein.Distance(strings.ToLower(key), a, nil) - levenshtein.Distance(strings.ToLower(key), b, nil)
		})
		// After a slip such as "secret=value", the key holds a secret.
		shown := strings.TrimSuffix(path, key) + notKey.ReplaceAllString(key, "...")
		d.addAtf(d.lines[path], "%s: unknown key; the nearest is %s", shown, nearest)
	})
}

// fieldsOf returns the index of each of a struct's keys, those of embedded structs included.
func fieldsOf(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = field.Index
		}
	}
	return fields
}

// itemsOf takes a lone value as a list of one.
func itemsOf(node ast.Node) []ast.Node {
	if sequence, ok := node.(*ast.SequenceNode); ok {
		return sequence.Values
	}
	return []ast.Node{node}
}

func (d decoder) list(path string, node ast.Node, into reflect.Value) {
	into.SetZero()
	for i, item := range itemsOf(node) {
		inner := fmt.Sprintf("%s[%d]", path, i)
		d.lines[inner] = lineOf(item)
		element := fresh(into.Type().Elem())
		d.value(inner, item, element)
		into.Set(reflect.Append(into, element))
	}
}

var curlyQuoted = regexp.MustCompile(`^(“.*”|‘.*’)$`)

func (d decoder) scalar(path string, node ast.Node, into reflect.Value) {
	if bare := node.GetToken(); bare.Type == token.StringType && curlyQuoted.MatchString(bare.Value) {
		d.addf(path, `the value is in curly quotes, which YAML takes for part of it: use "`)
		return
	}
	if block, ok := node.(*ast.LiteralNode); ok {
		node = block.Value
	}
	if _, ok := node.(ast.ScalarNode); !ok {
		d.addf(path, "want a single value")
		return
	}
	if err := setScalar(into, node.GetToken().Value); err != nil {
		d.addf(path, "%v", err)
	}
}

func setScalar(into reflect.Value, template string) (err error) {
	if secret, ok := reflect.TypeAssert[*credential.Secret](into.Addr()); ok {
		*secret, err = credential.ParseSecret(template)
		return err
	}
	text, err := credential.Expand(template)
	if err != nil {
		return err
	}
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr()); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Bool:
		if !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false") {
			return fmt.Errorf("want true or false, got %q", text)
		}
		into.SetBool(strings.EqualFold(text, "true"))
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("want a whole number, got %q", text)
		}
		into.SetInt(n)
	case reflect.Float64:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || strings.ContainsAny(text, "nN") { // NaN and Inf pass every range check
			return fmt.Errorf("want a number, got %q", text)
		}
		into.SetFloat(f)
	default:
		panic("config: no way to read a " + into.Type().String())
	}
	return nil
}
