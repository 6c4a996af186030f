package names

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lakegate/lakegate/internal/errs"
)

// RuleOptions describe a [Rule]. The zero options change nothing.
type RuleOptions struct {
	// The filters are patterns of the source's names: DATABASE, and DATABASE.TABLE.
	IncludeDatabases, ExcludeDatabases, IncludeTables []string

	Case Case
	// Rename maps the source's names to local ones. Renaming what is hidden does nothing.
	Rename map[string]string
	// SourceFolds says that the source ignores case, as a metastore does.
	SourceFolds bool
}

// NewRule returns the rule that o describes, or all of o's mistakes.
func NewRule(o RuleOptions) (*Rule, error) {
	var mistakes []error
	r := o.compile(func(key string, err error) { mistakes = append(mistakes, fmt.Errorf("%s: %w", key, err)) })
	if len(mistakes) > 0 {
		return nil, errs.Invalid.Errorf("%w", errors.Join(mistakes...))
	}
	return r, nil
}

// Check reports each mistake under its key in the configuration, such as include_tables[2].
func (o RuleOptions) Check(report func(key string, err error)) { o.compile(report) }

func (o RuleOptions) compile(report func(key string, err error)) *Rule {
	r := &Rule{tables: map[string]renames{}}
	if o.SourceFolds {
		r.source, r.local = anyCaseTrimmed, anyCaseTrimmed
	} else if o.Case != PreserveCase {
		r.local, r.lowers = anyCase, o.Case == LowerCase
	}

	patterns := func(key, shape string, texts []string) (all []pattern) {
		for i, text := range texts {
			parsed, err := parsePatterns(text, shape, r.source)
			if err != nil {
				report(fmt.Sprintf("%s[%d]", key, i), err)
			}
			all = append(all, parsed...)
		}
		return all
	}
	r.include = patterns("include_databases", "DATABASE", o.IncludeDatabases)
	r.exclude = patterns("exclude_databases", "DATABASE", o.ExcludeDatabases)
	for pair := range slices.Chunk(patterns("include_tables", "DATABASE.TABLE", o.IncludeTables), 2) {
		r.includeTables = append(r.includeTables, tablePattern{pair[0], pair[1]})
	}

	// Sorted, so that mistakes come in a fixed order. Databases go first, since
	// a table's new name may use its database's.
	var ofDatabases, ofTables []rename
	for _, from := range slices.Sorted(maps.Keys(o.Rename)) {
		switch entry, err := parseRename(from, o.Rename[from]); {
		case err != nil:
			report("rename."+from, err)
		case len(entry.from) == 1:
			ofDatabases = append(ofDatabases, entry)
		default:
			ofTables = append(ofTables, entry)
		}
	}
	adder := renameAdder{rule: r, sources: map[string]string{}, targets: map[string]string{}}
	for _, entry := range slices.Concat(ofDatabases, ofTables) {
		if err := adder.add(entry); err != nil {
			report("rename."+entry.written, err)
		}
	}
	return r
}
