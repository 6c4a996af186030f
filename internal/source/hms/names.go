package hms

import (
	"regexp"
	"strings"

	"github.com/lakegate/lakegate/internal/errs"
	"github.com/lakegate/lakegate/internal/hive"
	"github.com/lakegate/lakegate/internal/names"
)

// Fold implements [commit.Store].
func (*Source) Fold(id names.ID) names.ID {
	return names.ID{Namespace: names.SplitNamespace(fold(id.Namespace.Key())), Name: fold(id.Name)}
}

// fold lowers ASCII only. Unicode's rules would turn some other letters into ASCII, and so into another name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// databaseName returns false if no database can be called ns. A server reads
// a leading @ as naming one of its catalogs, and a lone ! as an empty name.
func databaseName(ns names.Namespace) (string, bool) {
	if len(ns) != 1 {
		return "", false
	}
	return fold(ns[0]), isLiteral(ns[0]) && ns[0][0] != '@' && ns[0] != "!"
}

// tableName returns false if no table can be called id.
func tableName(id names.ID) (hive.TableName, bool) {
	db, ok := databaseName(id.Namespace)
	return hive.TableName{Database: db, Table: fold(id.Name)}, ok && isLiteral(id.Name)
}

// isLiteral reports whether a server would look for name as it stands. This
// admits more than can be created here, since Hive 4 allows punctuation.
func isLiteral(name string) bool {
	return name != "" && name == strings.TrimSpace(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' })
}

// portableName is what every version can store and lock.
var portableName = regexp.MustCompile(`^\w{1,128}$`)

func checkNewName(what, name string) error {
	if !portableName.MatchString(name) {
		return errs.Invalid.Errorf(
			"%s %q: a name in a Hive Metastore has at most 128 characters, all ASCII letters, digits or underscores", what, name)
	}
	return nil
}

// sameScheme reports whether two locations are on the same sort of file system.
func sameScheme(a, b string) bool { return strings.EqualFold(schemeOf(a), schemeOf(b)) }

func schemeOf(location string) string {
	if scheme, _, ok := strings.Cut(location, ":/"); ok && !strings.Contains(scheme, "/") {
		return scheme
	}
	return "file"
}
