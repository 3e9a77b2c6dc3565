package qz_test

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"qz/internal/dev/snapshot"
)

// TestExportedAPI keeps a line for each exported name, field and method of the top-level packages, and for each field
// and method of the internal types that their signatures name. Programs may depend on any of them, so a line may be
// added, but not removed or changed.
func TestExportedAPI(t *testing.T) {
	api := apiListing{lines: map[string]bool{}, mentioned: map[*types.TypeName]bool{}}
	for _, loaded := range loadTopLevel(t) {
		scope := loaded.Scope()
		for _, name := range scope.Names() {
			if object := scope.Lookup(name); object.Exported() {
				api.addObject(object)
			}
		}
	}
	// The list is copied first, so the types that only these types mention are left out.
	for _, name := range slices.Collect(maps.Keys(api.mentioned)) {
		api.addType(name)
	}
	snapshot.Check(t, "testdata/api.txt", strings.Join(slices.Sorted(maps.Keys(api.lines)), "\n")+"\n")
}

func loadTopLevel(t *testing.T) []*types.Package {
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes, Context: t.Context()}
	loaded, err := packages.Load(config, ".", "./catalog", "./mcp", "./policy", "./skills", "./tools")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages did not load: %v", err)
	}
	var all []*types.Package
	for _, each := range loaded {
		all = append(all, each.Types)
	}
	return all
}

type apiListing struct {
	lines map[string]bool
	// mentioned holds the types of qz that the lines name.
	mentioned map[*types.TypeName]bool
}

func (a apiListing) add(format string, values ...any) { a.lines[fmt.Sprintf(format, values...)] = true }

func (a apiListing) addObject(object types.Object) {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		a.add("%s const %s = %s", name, a.format(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("%s var %s", name, a.format(object.Type()))
	case *types.Func:
		a.add("%s %s", name, a.format(object.Type()))
	case *types.TypeName:
		a.addType(object)
	}
}

func (a apiListing) addType(object *types.TypeName) {
	name, typ := object.Pkg().Name()+"."+object.Name(), object.Type()
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		a.add("%s type struct", name)
		a.addFields(name, underlying)
	case *types.Interface:
		a.add("%s type interface", name)
	default:
		a.add("%s type %s", name, a.format(underlying))
	}
	// A pointer has the value's methods too.
	onValue := types.NewMethodSet(typ)
	for _, methods := range []*types.MethodSet{onValue, types.NewMethodSet(types.NewPointer(typ))} {
		for method := range methods.Methods() {
			if !method.Obj().Exported() {
				continue
			}
			kind := "method"
			if onValue.Lookup(nil, method.Obj().Name()) == nil {
				kind = "pointer method"
			}
			a.add("%s.%s %s %s", name, method.Obj().Name(), kind, a.format(method.Type()))
		}
	}
}

// addFields includes the fields that come from embedded structs.
func (a apiListing) addFields(owner string, structure *types.Struct) {
	for field := range structure.Fields() {
		if field.Exported() {
			a.add("%s.%s field %s", owner, field.Name(), a.format(field.Type()))
		}
		typ := field.Type()
		if pointer, ok := typ.(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		if inner, ok := typ.Underlying().(*types.Struct); ok && field.Embedded() {
			a.addFields(owner, inner)
		}
	}
}

// format writes a type without the names of parameters, which callers cannot depend on. It names a package without
// its path, so that an internal package can move.
func (a apiListing) format(typ types.Type) string {
	switch typ := typ.(type) {
	case *types.Named:
		return a.formatName(typ.Obj(), typ.TypeArgs())
	case *types.Alias:
		return a.formatName(typ.Obj(), typ.TypeArgs())
	case *types.Pointer:
		return "*" + a.format(typ.Elem())
	case *types.Slice:
		return "[]" + a.format(typ.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", typ.Len(), a.format(typ.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", a.format(typ.Key()), a.format(typ.Elem()))
	case *types.Chan:
		a.format(typ.Elem()) // This only notes the element's type as mentioned.
	case *types.Signature:
		signature := "func" + a.formatTuple(typ.Params(), typ.Variadic())
		if typ.Results().Len() > 0 {
			signature += " " + a.formatTuple(typ.Results(), false)
		}
		return signature
	}
	return types.TypeString(typ, (*types.Package).Name)
}

func (a apiListing) formatName(object *types.TypeName, arguments *types.TypeList) string {
	name := object.Name()
	if home := object.Pkg(); home != nil {
		name = home.Name() + "." + name
		if strings.HasPrefix(home.Path(), "qz/") {
			a.mentioned[object] = true
		}
	}
	var formatted []string
	for argument := range arguments.Types() {
		formatted = append(formatted, a.format(argument))
	}
	if formatted != nil {
		name += "[" + strings.Join(formatted, ", ") + "]"
	}
	return name
}

func (a apiListing) formatTuple(tuple *types.Tuple, variadic bool) string {
	var formatted []string
	for variable := range tuple.Variables() {
		formatted = append(formatted, a.format(variable.Type()))
	}
	if last := len(formatted) - 1; variadic {
		formatted[last] = "..." + strings.TrimPrefix(formatted[last], "[]")
	}
	return "(" + strings.Join(formatted, ", ") + ")"
}
