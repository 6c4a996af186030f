package hive_test

import (
	"testing"

	"github.com/lakegate/lakegate/internal/hive"
)

func TestEverySpellingOfAPartitionHasOneKey(t *testing.T) {
	for name, values := range map[string][]string{
		"day=1/city=Oslo":                       {"1", "Oslo"},
		"city=Oslo/day=1":                       {"1", "Oslo"},
		"/DAY=1/City=OSLO/":                     {"1", "Oslo "},
		"p=a%2Fb":                               {"a/b"},
		"p=a%2fb%3D":                            {"a/b="},
		"p=a=b":                                 {"a=b"},
		"t=2024-01-01 00%3A00%3A00":             {"2024-01-01 00:00:00"},
		"p=%252F":                               {"%2F"},
		"p=100%/q=%zz/r=%4":                     {"100%", "%zz", "%4"},
		"p=caf%E9/q=café":                       {"café", "café"},
		"day=1/city=__HIVE_DEFAULT_PARTITION__": {"1", ""},
	} {
		if byName, byValues := hive.KeyOfName(name), hive.KeyOfValues(values); byName != byValues {
			t.Errorf("%s has the key %q, but %q has %q", name, byName, values, byValues)
		}
	}
}

func TestSiblingPartitionsHaveKeysOfTheirOwn(t *testing.T) {
	names := map[hive.PartitionKey]string{}
	for _, name := range []string{"a=1/b=2", "a=1/b=3", "a=12/b=", "a=01/b=2", "a=1/b=1", "a=%2F/b=2", "a=%252F/b=2"} {
		key := hive.KeyOfName(name)
		if other, taken := names[key]; taken {
			t.Errorf("%s and %s share the key %q", other, name, key)
		}
		names[key] = name
	}
}
