package repotest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

func TestTheSnippetsCompile(t *testing.T) {
	testkit.SkipUnlessLong(t)
	// armnetwork is a dependency of the conformance module only, which compiles that snippet.
	fixture.CompileSnippets(t, ".", func(code string) bool { return !strings.Contains(code, "armnetwork.") })
}

func TestTheREADMEShowsTheDriversTest(t *testing.T) {
	const name = "pool/driver/readme_test.go"
	test, err := os.ReadFile(fixture.Path(name))
	fixture.Check(t, err)
	if !strings.Contains(fixture.Pages(t)[fixture.Path("README.md")], "```go\n"+string(test)+"```") {
		t.Errorf("README.md does not show %s as it is; copy the file into its Go block", name)
	}
}

// An excerpt follows the link to its transcript. Its lines are in order, and "…" marks a cut.
func TestExcerptsAreInTheirTranscripts(t *testing.T) {
	page := fixture.Pages(t)[fixture.Path("docs/operations.md")]
	excerpts := regexp.MustCompile("\\]\\(\\.\\./([^)]+)\\):\n\n```text\n([^`]+)\n```").FindAllStringSubmatch(page, -1)
	if want := strings.Count(page, "```text"); want == 0 || len(excerpts) != want {
		t.Errorf("%d of %d excerpts follow a link", len(excerpts), want)
	}
	for _, excerpt := range excerpts {
		rest, err := os.ReadFile(fixture.Path(excerpt[1]))
		fixture.Check(t, err)
		for line := range strings.SplitSeq(excerpt[2], "\n") {
			at := regexp.MustCompile(regexp.MustCompile(" ?… ?").ReplaceAllString(regexp.QuoteMeta(line), ".*")).FindIndex(rest)
			if at == nil {
				t.Errorf("%s lacks %q at that place", excerpt[1], line)
				continue
			}
			rest = rest[at[1]:]
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := fixture.Pages(t)
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := "# " + strings.ReplaceAll(link[2], "-", " ") + "\n"
			_, err := os.Stat(target)
			if err != nil || (link[2] != "" && !strings.Contains(strings.ReplaceAll(strings.ToLower(pages[target]), "-", " "), heading)) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheManualNamesEveryInput(t *testing.T) {
	manual := fmt.Sprint(fixture.Pages(t))
	for _, input := range lifecycle.AllInputs() {
		if !strings.Contains(manual, "`"+string(input)+"`") {
			t.Errorf("no page names %s", input)
		}
	}
}

func TestTroubleshootingHasOneRowForEachCode(t *testing.T) {
	api, err := os.ReadFile(fixture.Path(".ci/api.txt"))
	fixture.Check(t, err)
	page := fixture.Pages(t)[fixture.Path("docs/troubleshooting.md")]
	for _, code := range regexp.MustCompile(`pkg pool, const \w+ Code = "(\w+)"`).FindAllStringSubmatch(string(api), -1) {
		if n := strings.Count(page, "\n| `"+code[1]+"` |"); n != 1 {
			t.Errorf("docs/troubleshooting.md has %d rows for %s", n, code[1])
		}
	}
}
