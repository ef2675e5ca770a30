package provider

import (
	"fmt"
	"strings"
	"testing"
)

// An observation "b/a2" is the spec b, with bootstrap data that has the content a and the second token.
func TestRevisionsOfAKubeadmConfig(t *testing.T) {
	for name, c := range map[string]struct{ observations, want string }{
		"rotations":                      {"a/a1 a/a2 a/a3", "- - -"},
		"an edit":                        {"a/a1 b/a1 b/b2 b/b3 b/b4", "- - b b b"},
		"an edit and a rotation at once": {"a/a1 b/b2 b/b3", "- b b"},
		"a rotation with the old spec":   {"a/a1 b/a1 b/a2 b/b3", "- - - b"},
		"two edits":                      {"a/a1 b/a1 c/b2 c/c3", "- - b c"},
		"a revert":                       {"a/a1 b/a1 b/b2 a/b2 a/a3", "- - b b -"},
		"an edit with no effect":         {"a/a1 b/a1 b/a2 b/a3 b/x4", "- - - - -"},
		"an upgrade of Cluster API":      {"a/a1 a/x2 b/x2 b/y3 b/y4 b/z5", "- - - y y y"},
		"a revert after such an upgrade": {"a/a1 a/x2 b/x2 b/y3 a/y3 a/x4", "- - - y y -"},
	} {
		var record configRecord
		var got []string
		contents := map[string]string{"": "-"}
		for observation := range strings.FieldsSeq(c.observations) {
			content := observation[2:3]
			contents[computeDigest([]byte(content+" "))] = content
			record.applyObservation(
				observation[:1],
				fmt.Appendf(nil, "%s token%s.0123456789abcdef", content, observation[3:]),
			)
			got = append(got, contents[record.Revision])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got the revisions %v, want %s", name, got, c.want)
		}
	}
}
