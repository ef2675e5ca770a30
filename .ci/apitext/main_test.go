package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const sample = `package shapes

const Limit = 3
const Round Kind = "round"

var Default *Shape

type Kind string
type Old = Kind
type Visit func(shape Shape) bool
type base struct{ ID int }
type Shape struct {
	base
	Kind Kind ` + "`json:\"kind\"`" + `
}
type List struct {
	Shape
	hidden []int
}
type Sealed interface {
	Area() float64
	seal()
}

func (base) Name() string                                         { return "" }
func (*Shape) Grow(by ...int) (n int, err error)                  { return }
func (Shape) hidden()                                             {}
func Map[T any](items []T, keep func(item T) bool) (kept []T)     { return }
`

const want = `pkg deep/shapes, const Limit untyped int = 3
pkg deep/shapes, const Round Kind = "round"
pkg deep/shapes, func Map[T any]([]T, func(T) bool) []T
pkg deep/shapes, method (*List) Grow(...int) (int, error)
pkg deep/shapes, method (*Shape) Grow(...int) (int, error)
pkg deep/shapes, method (List) Name() string
pkg deep/shapes, method (Shape) Name() string
pkg deep/shapes, type Kind string
pkg deep/shapes, type List struct
pkg deep/shapes, type List struct, embedded Shape
pkg deep/shapes, type Old = Kind
pkg deep/shapes, type Sealed interface
pkg deep/shapes, type Sealed interface, Area() float64
pkg deep/shapes, type Sealed interface, unexported methods
pkg deep/shapes, type Shape struct
pkg deep/shapes, type Shape struct, ID int
pkg deep/shapes, type Shape struct, Kind Kind ` + "`json:\"kind\"`" + `
pkg deep/shapes, type Shape struct, comparable
pkg deep/shapes, type Visit func(Shape) bool
pkg deep/shapes, var Default *Shape`

func TestEveryPublicFeatureHasALine(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":                {Data: []byte("module example.test/m\ngo 1.25\n")},
		"deep/shapes/shapes.go": {Data: []byte(sample)},
		"deep/internal/x/x.go":  {Data: []byte("package x\nconst Private = 1\n")},
		"cmd/main.go":           {Data: []byte("package main\nconst Private = 1\nfunc main() {}\n")},
	}); err != nil {
		t.Fatal(err)
	}
	lines, err := moduleAPI(t.Context(), dir)
	if got := strings.Join(lines, "\n"); err != nil || got != want {
		t.Errorf("got error %v and:\n%s", err, got)
	}
}
