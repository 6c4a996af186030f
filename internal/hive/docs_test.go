package hive_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
)

func TestTheManualListsTheTranslatedMethods(t *testing.T) {
	page, err := os.ReadFile("../../docs/thrift.md")
	must(t, err)
	_, table, _ := strings.Cut(string(page), "| Translated |")
	table, _, _ = strings.Cut(table, "\n\n")
	for _, m := range hive.Methods() {
		if listed := strings.Contains(table, "`"+m.Name()+"`"); listed != m.Translated() {
			t.Errorf("%s: listed %t, translated %t", m.Name(), listed, m.Translated())
		}
	}
}
