package hms

import "testing"

func TestPartitionNamesAreSpelledAsTheTableDoes(t *testing.T) {
	for written, want := range map[string]string{
		"day=1/city=X":       "day=1/city=X",
		"CITY=a%2Fb/Day=1/":  "day=1/city=a%2Fb",
		"day=1":              "",
		"day=1/city=":        "",
		"day=1/city":         "",
		"day=1//city=x":      "",
		"day=1/day=2/city=x": "",
		"day=1/city=x/z=3":   "",
		"/":                  "",
	} {
		if got, ok := partitionName([]string{"day", "city"}, written); ok != (want != "") || ok && got != want {
			t.Errorf("%q gave %q, %t; want %q", written, got, ok, want)
		}
	}
}

func TestOnlyWhatHiveReadsIsData(t *testing.T) {
	for path, want := range map[string]bool{
		"/a_b.orc": true, "/delta_1_1/bucket_0": true,
		"/_SUCCESS": false, "/.a.crc": false, "/_temporary/0/a": false, "/d/.hive-staging/a": false, "/d/": false, "/d_$folder$": false,
	} {
		if isData(path) != want {
			t.Errorf("isData(%q) = %t", path, !want)
		}
	}
}

func TestAListingIsChargedForItsFiles(t *testing.T) {
	files := make([]File, 1000)
	for i := range files {
		files[i].Location = string(make([]byte, 200))
	}
	const least = 1000 * (200 + 48)
	if size := (contents{files: files}).item().Size; size < least || size > 2*least {
		t.Errorf("charged %d bytes for about %d", size, least)
	}
}
