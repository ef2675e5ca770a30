package main

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// apiBreak is one incompatible change to an identifier.
type apiBreak struct {
	// pkg is the last element of the import path.
	pkg string
	// name is the package-level identifier, or empty if the break is of the whole package.
	name string
	// member is a field or method of name, or empty.
	member    string
	isRemoved bool
}

var (
	// apidiffLine matches lines such as "- ./pool.(*Observed).SetCaller: removed". For a promoted
	// method, the type after "method set of" is the one that callers use.
	apidiffLine = regexp.MustCompile(`^- (\S*/[\w-]+)\.\(?\*?(\w+)(?:\[[^]]*\])?\)?(?:\.(\w+))?` +
		`(?:, method set of \*?(\w+)\S*)?: (.+)$`)
	packageLine = regexp.MustCompile(`^- package (\S+): removed$`)
	// tagLine matches a line of api.txt for a field whose JSON tag has changed.
	tagLine = regexp.MustCompile(`^- changed or removed: pkg (\S+), type (\w+).*? struct, ` +
		`(?:embedded \*?(?:\w+\.)?)?(\w+)`)
	// codeSpan matches an identifier in backticks, which may have arguments.
	codeSpan = regexp.MustCompile(`^([\w./]+)(?:\(.*\))?$`)
)

// parseBreak reads a line of apidiff's report or a line for a JSON tag. ok is false for any other line.
func parseBreak(line string) (b apiBreak, ok bool) {
	if m := packageLine.FindStringSubmatch(line); m != nil {
		return apiBreak{pkg: path.Base(m[1]), isRemoved: true}, true
	}
	if m := tagLine.FindStringSubmatch(line); m != nil {
		return apiBreak{pkg: path.Base(m[1]), name: m[2], member: m[3]}, true
	}
	m := apidiffLine.FindStringSubmatch(line)
	if m == nil {
		return apiBreak{}, false
	}
	b = apiBreak{pkg: path.Base(m[1]), name: m[2], member: m[3], isRemoved: m[5] == "removed"}
	if m[4] != "" {
		b.name = m[4]
	}
	return b, true
}

// identifier returns the qualified name, such as "pool.Observed.SetCaller".
func (b apiBreak) identifier() string {
	return strings.TrimRight(b.pkg+"."+b.name+"."+b.member, ".")
}

// isNamedIn reports whether names has the identifier, with or without its package.
func (b apiBreak) isNamedIn(names map[string]bool) bool {
	return names[b.identifier()] || names[strings.TrimPrefix(b.identifier(), b.pkg+".")]
}

// covers reports whether b is the removal of the type or the package that has other.
func (b apiBreak) covers(other apiBreak) bool {
	return b.isRemoved && b.member == "" && b.pkg == other.pkg && (b.name == "" || b.name == other.name)
}

// listChangelogNames returns the identifiers that the changelog has in backticks. It stops at a heading
// that starts with the abbreviated commit of release: entries from there on predate a break of that release.
func listChangelogNames(changelog, release string) map[string]bool {
	names, shortCommit := map[string]bool{}, release[:min(7, len(release))]
	for line := range strings.Lines(changelog) {
		if strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "# `["), shortCommit) {
			break
		}
		for index, span := range strings.Split(line, "`") {
			if m := codeSpan.FindStringSubmatch(span); m != nil && index%2 == 1 {
				names[path.Base(m[1])] = true
			}
		}
	}
	return names
}

// findUndocumentedBreaks returns the lines of report whose identifier the changelog does not name, each
// with that identifier. A line in an unknown format is always returned.
func findUndocumentedBreaks(report, changelog, release string) (undocumented []string) {
	names, lines := listChangelogNames(changelog, release), strings.Split(report, "\n")
	var documented []apiBreak
	for _, line := range lines {
		if b, ok := parseBreak(line); ok && b.isNamedIn(names) {
			documented = append(documented, b)
		}
	}
	for _, line := range lines {
		b, ok := parseBreak(line)
		switch {
		case line == "":
		case !ok:
			undocumented = append(undocumented, line)
		case !b.isNamedIn(names) && !slices.ContainsFunc(documented, func(d apiBreak) bool { return d.covers(b) }):
			undocumented = append(undocumented, line+" (missing: `"+b.identifier()+"`)")
		}
	}
	return undocumented
}
