package claims

import "testing"

func TestAClaimMeetsEverySpellingOfItsFolder(t *testing.T) {
	claimed := Area{Locations: []string{"s3://b/lake/t/"}}
	for location, want := range map[string]bool{
		"s3a://b/lake/t/x": true, "s3://b//lake/t/x": true, "s3://b/lake/./t": true, "s3://b//lake": true,
		"s3://b//lake/t2": false, "/lake/t": false,
	} {
		if _, got := (Area{Locations: []string{location}}).overlap(claimed); got != want {
			t.Errorf("%q: got %v", location, got)
		}
	}
}
