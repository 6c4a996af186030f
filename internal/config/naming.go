package config

import "github.com/lakegate/lakegate/internal/names"

// Naming holds the keys that say which of a source's objects are shown, and as what.
type Naming struct {
	IncludeDatabases []string          `yaml:"include_databases"`
	ExcludeDatabases []string          `yaml:"exclude_databases"`
	IncludeTables    []string          `yaml:"include_tables"`
	NameCase         names.Case        `yaml:"name_case"`
	Rename           map[string]string `yaml:"rename"`
}

// Rule returns the catalog's naming rule. It cannot fail for a catalog that [Load] returned.
func (c Catalog) Rule() (*names.Rule, error) { return names.NewRule(c.ruleOptions()) }

func (c Catalog) ruleOptions() names.RuleOptions {
	return names.RuleOptions{
		IncludeDatabases: c.IncludeDatabases,
		ExcludeDatabases: c.ExcludeDatabases,
		IncludeTables:    c.IncludeTables,
		Case:             c.NameCase,
		Rename:           c.Rename,
		SourceFolds:      c.Type == HMS,
	}
}

func (c Catalog) validateNaming(r *report, path string) {
	// An empty list could mean all or none, and the wrong guess shows everything.
	if key := path + ".include_databases"; r.inFile(key) && len(c.IncludeDatabases) == 0 {
		r.addf(key, "is empty: name a database, or leave the key out to show all")
	}
	c.ruleOptions().Check(func(key string, err error) { r.addf(path+"."+key, "%v", err) })
}
