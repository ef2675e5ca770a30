package main

import (
	"fmt"
	"go/types"
	"regexp"
	"strings"
)

// describer collects the features of one package.
type describer struct {
	pkg   *types.Package
	lines []string
}

// features returns a line for everything in a package that a program can depend on.
func features(pkg *types.Package) []string {
	d := describer{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch o := object.(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.typeText(o.Type()), o.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.typeText(o.Type()))
		case *types.Func:
			d.add("func %s%s%s", name, d.typeParams(o.Signature().TypeParams()), d.signature(o.Signature()))
		case *types.TypeName:
			d.typeName(o)
		}
	}
	return d.lines
}

func (d *describer) add(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

func (d *describer) typeName(object *types.TypeName) {
	named, ok := object.Type().(*types.Named)
	if !ok || object.IsAlias() {
		d.add("type %s = %s", object.Name(), d.typeText(types.Unalias(object.Type())))
		return
	}
	head := "type " + object.Name() + d.typeParams(named.TypeParams())
	switch under := named.Underlying().(type) {
	case *types.Interface:
		d.interfaceType(head+" interface", under)
		return
	case *types.Struct:
		d.add("%s struct", head)
		// An unexported field can take == away, and no other line would show that.
		if types.Comparable(named) {
			d.add("%s struct, comparable", head)
		}
		d.fields(head+" struct", under)
	default:
		d.add("%s %s", head, d.typeText(under))
	}
	d.methods(named)
}

func (d *describer) fields(head string, fields *types.Struct) {
	for i := range fields.NumFields() {
		field, tag := fields.Field(i), ""
		if fields.Tag(i) != "" {
			tag = " `" + fields.Tag(i) + "`"
		}
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case field.Exported() && field.Embedded():
			d.add("%s, embedded %s%s", head, d.typeText(field.Type()), tag)
		case field.Exported():
			d.add("%s, %s %s%s", head, field.Name(), d.typeText(field.Type()), tag)
		case field.Embedded() && isStruct:
			d.fields(head, inner) // Its exported fields are promoted.
		}
	}
}

func (d *describer) interfaceType(head string, iface *types.Interface) {
	if !iface.IsMethodSet() {
		d.add("%s%s", head, strings.TrimPrefix(d.typeText(iface), "interface"))
		return
	}
	d.add("%s", head)
	sealed := false
	for method := range iface.Methods() {
		if method.Exported() {
			d.add("%s, %s%s", head, method.Name(), d.signature(method.Signature()))
		} else {
			sealed = true
		}
	}
	if sealed {
		d.add("%s, unexported methods", head)
	}
}

// methods includes those that embedded fields promote.
func (d *describer) methods(named *types.Named) {
	ofValue := types.NewMethodSet(named)
	for selection := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		method, ok := selection.Obj().(*types.Func)
		if !ok || !method.Exported() {
			continue
		}
		receiver := named.Obj().Name()
		if ofValue.Lookup(d.pkg, method.Name()) == nil {
			receiver = "*" + receiver
		}
		d.add("method (%s) %s%s", receiver, method.Name(), d.signature(method.Signature()))
	}
}

// signature leaves out the names of parameters, as no caller depends on them.
func (d *describer) signature(sig *types.Signature) string {
	params, results := d.tuple(sig.Params()), d.tuple(sig.Results())
	if last := len(params) - 1; sig.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func (d *describer) tuple(tuple *types.Tuple) (texts []string) {
	for v := range tuple.Variables() {
		texts = append(texts, d.typeText(v.Type()))
	}
	return texts
}

func (d *describer) typeParams(params *types.TypeParamList) string {
	if params.Len() == 0 {
		return ""
	}
	var texts []string
	for param := range params.TypeParams() {
		texts = append(texts, param.Obj().Name()+" "+d.typeText(param.Constraint()))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// typeText keeps a package's major version, because another one has other types.
func (d *describer) typeText(t types.Type) string {
	if sig, ok := t.(*types.Signature); ok {
		return "func" + d.signature(sig)
	}
	return types.TypeString(t, func(other *types.Package) string {
		if other == d.pkg {
			return ""
		}
		return other.Name() + majorVersion.FindString(other.Path())
	})
}
