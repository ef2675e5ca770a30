package repotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

const (
	module = "github.com/azuremachinepool/azure-machinepool/"
	sdk    = "github.com/Azure/"
	// jsonV1 has the same package name as its parent, so it may be renamed.
	jsonV1 = "github.com/go-json-experiment/json/v1"
	// jsonV2 has the same package name as encoding/json, so it may be imported as jsonv2.
	jsonV2 = "github.com/go-json-experiment/json"
)

var (
	independent = []string{"naming", "providerid", "exports", "bootstrap", "autoscale", "health", "lifecycle"}
	withSDK     = []string{"autoscale", "health"}

	// testOnly are the folders that no user's program may come to depend on.
	testOnly = []string{"internal/testkit", "internal/e2e", "internal/repotest", "conformance"}

	// pureImports is every outside package that library code may use. One that
	// has impure parts lists the names that are allowed.
	pureImports = map[string][]string{
		"bufio": nil, "bytes": nil, "cmp": nil, "compress/gzip": nil, "crypto/sha256": nil, "embed": nil, "encoding/base64": nil,
		"encoding/binary": nil, "encoding/hex": nil, "encoding/json": nil, "errors": nil, "io": nil, "maps": nil, "math": nil,
		"math/big": nil, "math/bits": nil, "path": nil, "regexp": nil, "slices": nil, "strconv": nil, "strings": nil, "unicode/utf8": nil,
		"fmt":            {"Appendf", "Errorf", "FormatString", "Fprintf", "Sprint", "Sprintf", "State"},
		"log/slog":       {"AnyValue", "Value"},
		"time":           {"Unix", "ParseInLocation", "RFC3339", "Time", "UTC"},
		"net/url":        {"Parse", "PathEscape", "PathUnescape"},
		"mime":           {"ParseMediaType"},
		"mime/multipart": {"NewReader"},
		"net/textproto":  {"MIMEHeader", "NewReader"},

		"iter":                 nil,
		"mime/quotedprintable": {"NewReader"},

		"reflect": {
			"AppendSlice", "DeepEqual", "Indirect", "MakeSlice", "New", "Pointer", "Slice", "String", "Struct", "StructField",
			"Type", "TypeFor", "Value", "ValueOf", "VisibleFields", "Bool", "Int", "Int32", "Int64", "Map", "Array", "Uint8", "PointerTo", "StructOf", "TypeOf",
		},

		"github.com/go-json-experiment/json":          nil,
		"github.com/go-json-experiment/json/jsontext": nil,
		jsonV1:                               nil,
		"golang.org/x/text/encoding":         nil,
		"golang.org/x/text/encoding/unicode": nil,
		"golang.org/x/text/transform":        nil,
		"github.com/Masterminds/semver/v3":   nil,
		sdk + "azure-sdk-for-go/sdk/azcore":  {"NullValue"},
		sdk + "azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5": nil,
		sdk + "azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor":    nil,
	}
)

// source parses a package's files, without its tests.
func source(t *testing.T, dir string) (files []*ast.File) {
	names, err := filepath.Glob(fixture.Path(dir + "/*.go"))
	if fixture.Check(t, err); len(names) == 0 {
		t.Fatalf("%s has no Go files", dir)
	}
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			fixture.Check(t, err)
			files = append(files, file)
		}
	}
	return files
}

func importPath(spec *ast.ImportSpec) string {
	text, _ := strconv.Unquote(spec.Path.Value)
	return text
}

// imports returns all that a package imports, also through the module's other packages.
func imports(t *testing.T, dir string) map[string]bool {
	all := map[string]bool{}
	for _, file := range source(t, dir) {
		for _, spec := range file.Imports {
			name := importPath(spec)
			if own, ok := strings.CutPrefix(name, module); ok && !all[name] {
				maps.Copy(all, imports(t, own))
			}
			all[name] = true
		}
	}
	return all
}

func TestTheSevenPackagesAreIndependent(t *testing.T) {
	for _, dir := range independent {
		for name := range imports(t, dir) {
			own, isOwn := strings.CutPrefix(name, module)
			if (isOwn && !strings.HasPrefix(own, "internal/")) || (strings.HasPrefix(name, sdk) && !slices.Contains(withSDK, dir)) {
				t.Errorf("%s imports %s", dir, name)
			}
		}
	}
	if files := source(t, "."); len(files) != 1 || len(files[0].Decls) > 0 {
		t.Error("the root package has more than its overview")
	}
}

func isTestOnly(dir string) bool {
	return slices.ContainsFunc(testOnly, func(folder string) bool { return dir == folder || strings.HasPrefix(dir, folder+"/") })
}

// shippedPackages finds every package outside the test-only folders, in nested modules too.
func shippedPackages(t *testing.T) []string {
	dirs := map[string]bool{}
	fixture.Check(t, fs.WalkDir(os.DirFS(fixture.Path(".")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" || isTestOnly(name)):
			return fs.SkipDir
		case path.Ext(name) == ".go":
			dirs[path.Dir(name)] = true
		}
		return nil
	}))
	return slices.Sorted(maps.Keys(dirs))
}

// Every link of a chain of imports is itself checked, so direct imports are enough.
func TestNoShippedPackageImportsTestCode(t *testing.T) {
	shipped := shippedPackages(t)
	if !slices.Contains(shipped, "pool") || !slices.Contains(shipped, "examples/plan") {
		t.Fatalf("found only %q", shipped)
	}
	for _, dir := range shipped {
		for _, file := range source(t, dir) {
			for _, spec := range file.Imports {
				if own, ok := strings.CutPrefix(importPath(spec), module); ok && isTestOnly(own) {
					t.Errorf("%s imports %s, which is only for tests", dir, own)
				}
			}
		}
	}
}

func TestTheDriverAndTheSimulatorStayOptional(t *testing.T) {
	for dir, banned := range map[string][]string{
		"pool":           {"pool/driver", "pool/azuretest", "internal/azuresim"},
		"pool/driver":    {"pool/azuretest", "internal/azuresim", "testing", "armnetwork", "azidentity"},
		"pool/azuretest": {"testing", "armnetwork", "azidentity"},
	} {
		for name := range imports(t, dir) {
			if slices.ContainsFunc(banned, func(part string) bool { return strings.Contains(name+"/", part+"/") }) {
				t.Errorf("%s imports %s", dir, name)
			}
		}
	}
}

func TestTheAPIShowsNothingOfTheSimulator(t *testing.T) {
	api, err := os.ReadFile(fixture.Path(".ci/api.txt"))
	fixture.Check(t, err)
	if text := string(api); !strings.Contains(text, "azuretest") || strings.Contains(text, "azuresim") {
		t.Error(".ci/api.txt lacks azuretest, or names a type of internal/azuresim")
	}
}

func TestTheRootHoldsOnlyItsOverviewAndExamples(t *testing.T) {
	names, err := fs.Glob(os.DirFS(fixture.Path(".")), "*.go")
	fixture.Check(t, err)
	if !slices.Equal(names, []string{"doc.go", "examples_test.go"}) {
		t.Errorf("the root has %q", names)
	}
}

func TestLibraryCodeIsPure(t *testing.T) {
	dirs := []string{"pool", "pool/vmsize"}
	for name := range imports(t, "pool") {
		if own, ok := strings.CutPrefix(name, module); ok {
			dirs = append(dirs, own)
		}
	}
	for _, dir := range independent {
		if !slices.Contains(dirs, dir) {
			t.Errorf("pool does not use %s", dir)
		}
	}
	for _, dir := range dirs {
		files := source(t, dir)
		globals := globalsOf(files)
		for _, file := range files {
			for _, fault := range impurities(file, globals) {
				t.Errorf("%s %s", dir, fault)
			}
		}
	}
}

func globalsOf(files []*ast.File) map[string]bool {
	globals := map[string]bool{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.VAR {
				for _, spec := range gen.Specs {
					if value, ok := spec.(*ast.ValueSpec); ok {
						for _, name := range value.Names {
							globals[name.Name] = true
						}
					}
				}
			}
		}
	}
	return globals
}

func impurities(file *ast.File, globals map[string]bool) (faults []string) {
	limited := map[string][]string{}
	for _, spec := range file.Imports {
		name := importPath(spec)
		allowed, known := pureImports[name]
		isAliasAllowed := spec.Name == nil || name == "embed" || name == jsonV1 || (name == jsonV2 && spec.Name.Name == "jsonv2")
		if (!known && !strings.HasPrefix(name, module)) || !isAliasAllowed {
			faults = append(faults, "imports or renames "+name)
		}
		limited[path.Base(name)] = allowed
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.GoStmt, *ast.ChanType:
			faults = append(faults, "has a goroutine or a channel")
		case *ast.SelectorExpr:
			pkg, name := rootName(n.X), n.Sel.Name
			isClient := strings.HasPrefix(pkg, "arm") && strings.HasPrefix(name, "New")
			if _, direct := n.X.(*ast.Ident); direct && (isClient || (limited[pkg] != nil && !slices.Contains(limited[pkg], name))) {
				faults = append(faults, "uses "+pkg+"."+name)
			}
		case *ast.CallExpr:
			if name := rootName(n.Fun); name == "print" || name == "println" || name == "panic" {
				faults = append(faults, "calls "+name)
			}
		case *ast.IncDecStmt:
			if globals[rootName(n.X)] {
				faults = append(faults, "changes the global "+rootName(n.X))
			}
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				if n.Tok != token.DEFINE && globals[rootName(target)] {
					faults = append(faults, "changes the global "+rootName(target))
				}
			}
		}
		return true
	})
	return faults
}

// rootName returns the a of a.b[c].
func rootName(expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return rootName(e.X)
	case *ast.IndexExpr:
		return rootName(e.X)
	}
	return ""
}
