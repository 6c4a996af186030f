//go:build interop

package agreement

import "regexp"

// A disagreement is a step that ended differently on the two servers.
type disagreement struct {
	request    string
	ours, java outcome
}

// A knownDifference is one that lakegate has on purpose. The patterns match
// the request, and each server's verdict and message.
type knownDifference struct {
	why                 string
	request, ours, java string
}

func (d knownDifference) explains(s disagreement) bool {
	return regexp.MustCompile(d.request).MatchString(s.request) &&
		regexp.MustCompile(d.ours).MatchString(s.ours.String()) &&
		regexp.MustCompile(d.java).MatchString(s.java.String())
}

var knownDifferences = []knownDifference{
	{
		why:     "Java is stricter: it refuses id -1 after an add that found its like already there",
		request: `"add-(schema|spec|sort-order|view-version)"`,
		ours:    `^accepted|^conflict`,
		java:    `Cannot set last (added|version id)`,
	},
	{
		why:     "Java is stricter: it fails if asked to remove more snapshots than the table has",
		request: `"remove-snapshots"`,
		ours:    `^accepted|^conflict`,
		java:    `arraySize cannot be negative`,
	},
	{
		why:     "Java is stricter: it refuses a snapshot stamped over a minute before the last one",
		request: `"add-snapshot"`,
		ours:    `^accepted`,
		java:    `Expected sorted snapshot log entries`,
	},
	{
		why:     "Java is laxer: it lets a snapshot with no parent lower last-sequence-number, or refuses it for good",
		request: `"add-snapshot"`,
		ours:    `^conflict .*older than last sequence number`,
		java:    `^accepted|^refused`,
	},
	{
		why:     "Java is laxer: it takes a snapshot with id -1, which stands for none",
		request: `"snapshot-id":-1\b`,
		ours:    `-1 stands for no snapshot`,
		java:    `^accepted|^conflict`,
	},
	{
		why:     "Java is laxer: it creates a table that no commit can change",
		request: `previous-versions-max":"many"`,
		ours:    `previous-versions-max must be an integer`,
		java:    `^accepted`,
	},
	{
		why:     "Java is laxer: it lets a commit change the UUID, if it then changes it back",
		request: `"assign-uuid".*"assign-uuid"`,
		ours:    `Cannot reassign uuid`,
		java:    `^accepted`,
	},
	{
		why:     "Java checks the requirements before it finds that a request can never apply",
		request: `"updates"`,
		ours:    `^refused (updates|requirements)\[\d+\](\.|: a tag cannot have)`,
		java:    `^conflict`,
	},
}
