package cli

import (
	"strings"
	"testing"
)

func TestATableLinesUpWhateverItHolds(t *testing.T) {
	var out strings.Builder
	list := newTable(&out, "NAME", "SIZE")
	for _, name := range []string{"注文", "cafe\u0301", "a\tb\n", "\u202egnp"} {
		list.add(name, "1")
		list.paint(1, red)
	}
	const want = "NAME         SIZE\n注文         1\ncafe\u0301         1\n\"a\\tb\\n\"     1\n\"\\u202egnp\"  1\n"
	if err := list.flush(); err != nil || out.String() != want {
		t.Errorf("got %v and:\n%s\nwant:\n%s", err, &out, want)
	}
}
