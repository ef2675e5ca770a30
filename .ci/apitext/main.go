// Command apitext prints the public API of the module in the current folder as
// sorted text, with one line for each feature, in the manner of Go's api/*.txt.
// A package is public unless it is a command or lies under an internal folder.
//
// With the arguments CHANGELOG and RELEASE, it instead reads the breaks of that
// release from standard input, and prints those that the changelog does not name.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// listed is a package as "go list" describes it.
type listed struct {
	ImportPath, Name string
	// Export is the file with the compiled package's types.
	Export  string
	DepOnly bool
	Module  struct{ Path string }
}

func (p listed) isPublic() bool {
	return !p.DepOnly && p.Name != "main" && p.Export != "" && !slices.Contains(strings.Split(p.ImportPath, "/"), "internal")
}

func main() {
	log.SetFlags(0)
	lines, err := runCommand(os.Args[1:])
	if err == nil {
		_, err = fmt.Println(strings.Join(lines, "\n"))
	}
	if err != nil {
		log.Fatal("apitext: ", err)
	}
}

func runCommand(args []string) (lines []string, err error) {
	if len(args) == 0 {
		return moduleAPI(context.Background(), ".")
	}
	if len(args) != 2 {
		return nil, errors.New("usage: apitext [CHANGELOG RELEASE]")
	}
	report, err := io.ReadAll(os.Stdin)
	if err != nil || len(bytes.TrimSpace(report)) == 0 {
		return nil, err
	}
	changelog, err := os.ReadFile(args[0]) //nolint:gosec // The caller chooses the file.
	if err != nil {
		return nil, fmt.Errorf("%w; it must name these breaks:\n%s", err, report)
	}
	return findUndocumentedBreaks(string(report), string(changelog), args[1]), nil
}

func moduleAPI(ctx context.Context, dir string) (lines []string, err error) {
	packages, err := list(ctx, dir)
	if err != nil {
		return nil, err
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(packages[path].Export)
	})
	for path, p := range packages {
		if !p.isPublic() {
			continue
		}
		pkg, err := compiled.Import(path)
		if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(path, p.Module.Path+"/")
		for _, feature := range features(pkg) {
			lines = append(lines, "pkg "+name+", "+feature)
		}
	}
	if len(lines) == 0 {
		return nil, errors.New("the module exports nothing")
	}
	slices.Sort(lines)
	return lines, nil
}

// list compiles the module, and returns its packages and all that they import, by path.
func list(ctx context.Context, dir string) (map[string]listed, error) {
	cmd := exec.CommandContext(ctx, "go", "list", "-export", "-deps", "-json=ImportPath,Name,Export,DepOnly,Module", "./...")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	packages := map[string]listed{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages[p.ImportPath] = p
	}
	return packages, nil
}
