package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/lakegate/lakegate/internal/cache"
	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/hive/hivecache"
	"github.com/lakegate/lakegate/internal/hive/wire"
	"github.com/lakegate/lakegate/internal/names"
)

// newStandIns returns names that nothing has. A read of a hidden object asks
// for them instead, and so gets just what that server says of a missing one.
func newStandIns() hive.TableName {
	random := strings.ToLower(rand.Text())
	return hive.TableName{Database: "lakegate_d" + random, Table: "lakegate_t" + random}
}

// naming is what the rule did to the arguments of one call.
type naming struct {
	localOf map[string]string // of each name that was replaced
	hidden  hive.TableName    // the first that is, as the client wrote it
	// databases and tables select what the source lists, where its own names would have matched differently.
	databases, tables *regexp.Regexp
}

// toSource gives the arguments the source's names.
func (c *call) toSource(ctx context.Context) (err error) {
	if c.Rule.Transparent() {
		return nil
	}
	var failure error
	c.args, err = c.method.Args.Rewrite(c.args, func(local hive.TableName) (hive.TableName, bool) {
		source, err := c.source(ctx, local)
		failure = cmp.Or(failure, err)
		return source, true
	})
	if err != nil || !c.Rule.Renames() {
		return cmp.Or(err, failure)
	}
	c.args, err = c.method.Patterns.Rewrite(c.args, func(pattern hive.TableName) (hive.TableName, bool) {
		prefix, databases := hive.SplitCatalog(pattern.Database)
		c.databases, c.tables = compilePattern(databases), compilePattern(pattern.Table)
		if !literal.MatchString(databases) {
			return hive.TableName{Database: prefix + "*", Table: "*"}, true
		}
		origin := c.Rule.SourceDatabase(databases) // spares the source a scan of every database
		return hive.TableName{Database: prefix + strings.TrimSuffix(origin.Name+"|"+origin.Rival, "|"), Table: "*"}, true
	})
	return cmp.Or(err, failure)
}

// source returns the name to send for a local one.
func (c *call) source(ctx context.Context, local hive.TableName) (hive.TableName, error) {
	name := local.Normal()
	if name.Database == "" {
		return local, nil
	}
	prefix, _ := hive.SplitCatalog(local.Database)
	database, source := c.Rule.SourceDatabase(name.Database), local
	if !database.Visible {
		database, c.hidden = names.Origin{Name: c.standIns.Database}, cmp.Or(c.hidden, name)
	}
	if c.replaces(name.Database, database.Name) {
		source.Database = prefix + database.Name
	}
	if err := c.checkRival(ctx, "", name.Database, database); err != nil || name.Table == "" || !database.Visible {
		return source, err
	}

	table := c.Rule.SourceTable(database.Name, name.Table)
	if !table.Visible {
		table, c.hidden = names.Origin{Name: c.standIns.Table}, cmp.Or(c.hidden, name)
	}
	if c.replaces(name.Table, table.Name) {
		source.Table = table.Name
	}
	return source, c.checkRival(ctx, database.Name, name.Table, table)
}

func (n *naming) replaces(local, source string) bool {
	if local == source {
		return false
	}
	if n.localOf == nil {
		n.localOf = make(map[string]string)
	}
	n.localOf[source] = local
	return true
}

// checkRival fails if a second object has the local name: a database, or a table in the given one.
func (c *call) checkRival(ctx context.Context, database, local string, origin names.Origin) error {
	if origin.Rival == "" {
		return nil
	}
	topic, within := hive.TopicTables, hive.TableName{Database: database}.Normal()
	if database == "" {
		topic = hive.TopicDatabases
	}
	client := c.Client
	exists, err := hivecache.Get(ctx, c.Cache, hivecache.Read[bool]{
		Kind: "rival", Key: "rival\x00" + within.Database + "\x00" + origin.Rival, About: within,
		Scope: c.Cache.Scope(topic, within), Announced: true,
		Load: func(ctx context.Context) (_ cache.Item[bool], err error) {
			var all []string
			if database == "" {
				all, err = client.Databases(ctx)
			} else {
				all, err = client.TableNames(ctx, database)
			}
			return cache.Item[bool]{Value: slices.Contains(all, strings.ToLower(origin.Rival))}, err
		},
	})
	if exists {
		return collision(database, local, origin.Name, origin.Rival)
	}
	return err
}

func collision(database, local, one, other string) error {
	if database != "" {
		one, other = database+"."+one, database+"."+other
	}
	return names.Collision(local, one, other)
}

// checkWrite refuses a write that would touch what is hidden.
func (c *call) checkWrite() error {
	name := c.method.Name()
	if c.hidden != (hive.TableName{}) && name != "lock" { // which takes any name
		text := strings.TrimSuffix(c.hidden.String(), ".") + " does not exist in this catalog, and its filters allow no such name"
		for _, t := range []hive.ExceptionType{hive.NoSuchObject, hive.InvalidOperation, hive.InvalidObject} {
			// A create declares NoSuchObject too, but says InvalidObject of a missing database.
			if slices.Contains(c.method.Throws(), t) && (t == hive.InvalidObject || !strings.HasPrefix(name, "create_")) {
				return &hive.Exception{Type: t, Message: text}
			}
		}
		return errs.Forbidden.Errorf("%s", text)
	}
	cascades := name == "drop_database" && bool(wire.Get[wire.Bool](c.args, 3)) ||
		name == "drop_database_req" && bool(wire.Get[wire.Bool](wire.Get[wire.Struct](c.args, 1), 5))
	if cascades && c.Rule.HidesTablesIn(c.method.Args.Subject(c.args).Normal().Database) {
		return &hive.Exception{Type: hive.InvalidOperation, Message: "include_tables may hide tables of this database, so it cannot be dropped with cascade"}
	}
	return nil
}

// local returns what a source's name is shown as. One that has lost its name to a rename is not visible, and is an error to list.
func (p *Proxy) local(source hive.TableName) (_ hive.TableName, visible bool, _ error) {
	if source.Database == p.standIns.Database || source.Table == p.standIns.Table {
		return source, false, nil
	}
	database, visible := p.Rule.LocalDatabase(source.Database)
	if origin := p.Rule.SourceDatabase(database); visible && strings.EqualFold(origin.Rival, source.Database) && origin.Rival != "" {
		return hive.TableName{Database: database, Table: source.Table}, false, collision("", database, origin.Name, origin.Rival)
	}
	if !visible || source.Table == "" {
		return hive.TableName{Database: database}, visible, nil
	}
	table, visible := p.Rule.LocalTable(source.Database, source.Table)
	if origin := p.Rule.SourceTable(source.Database, table); visible && strings.EqualFold(origin.Rival, source.Table) {
		return hive.TableName{Database: database, Table: table}, false, collision(source.Database, table, origin.Name, origin.Rival)
	}
	return hive.TableName{Database: database, Table: table}, visible, nil
}

// toLocal gives a reply the local names, and leaves out what is hidden or that the caller may not read.
func (c *call) toLocal(ctx context.Context, reply wire.Struct) (wire.Struct, error) {
	topic := c.method.Topic
	if c.Rule.Transparent() && c.restriction == "" || len(c.localOf) == 0 && topic == hive.TopicPartitions {
		return reply, nil
	}
	if len(reply) == 1 && reply[0].ID != 0 {
		thrown, _ := reply[0].Value.(wire.Struct)
		return reply.With(reply[0].ID, thrown.With(1, wire.String(c.localText(thrown.Text(1))))), nil
	}

	subject := c.method.Args.Subject(c.args).Normal()
	var collided error
	reply, err := c.method.Reply.Rewrite(reply, func(source hive.TableName) (hive.TableName, bool) {
		source.Database = cmp.Or(source.Database, subject.Database)
		local, visible, err := c.local(source)
		selected := matches(c.databases, local.Database) && matches(c.tables, local.Table) && c.shows(ctx, local)
		if selected && (topic == hive.TopicDatabases || topic == hive.TopicTables || topic == hive.TopicAllTables) {
			collided = cmp.Or(collided, err)
		}
		return local, visible && selected
	})
	return reply, cmp.Or(err, collided)
}

var word, literal = regexp.MustCompile(`\w+`), regexp.MustCompile(`^\w+$`)

// localText puts the local names back in the source's message.
func (n *naming) localText(message string) string {
	if len(n.localOf) == 0 {
		return message
	}
	return word.ReplaceAllStringFunc(message, func(w string) string { return cmp.Or(n.localOf[w], w) })
}

var nothing = regexp.MustCompile(`[^\s\S]`)

// compilePattern reads a pattern as a metastore does: a regular expression
// for each alternative, in which * stands for anything. It is nil for all.
func compilePattern(pattern string) *regexp.Regexp {
	if pattern == "" {
		return nil
	}
	compiled, err := regexp.Compile(`(?i)^(?:` + strings.ReplaceAll(strings.TrimSpace(pattern), "*", ".*") + `)$`)
	if err != nil {
		return nothing
	}
	return compiled
}

func matches(pattern *regexp.Regexp, name string) bool {
	return pattern == nil || pattern.MatchString(name)
}
