package lang

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

func (e *Expr) walk(visit visitor) {
	tree := e.tree
	ast.Walk(&tree, visit)
}

// Uses reports whether the expression names a variable.
func (e *Expr) Uses(variable string) (used bool) {
	e.walk(func(node ast.Node) {
		name, _ := node.(*ast.IdentifierNode)
		used = used || name != nil && name.Value == variable
	})
	return used
}

var readsState = []string{"get", "lookup", "where", "records", "exists", "fields", "before", "changed", "next", "nextFree", "nextKey"}

// Local reports whether a field's value can change only when its own record is written, so that an
// index of it stays right.
func (f *Field) Local() bool { return f.local }

func (e *Entity) isLocal(f *Field) bool {
	if f.computed == nil {
		return f.Index >= 0
	}
	local, loose := f.Ref == "", 0
	f.computed.walk(func(node ast.Node) {
		if name, _, ok := callOf(node); ok && slices.Contains(readsState, name) {
			local = false
		}
		if name, ok := node.(*ast.IdentifierNode); ok && name.Value == "record" {
			loose++
		}
		if variable, name, _ := (&Expr{tree: node}).Place(); variable == "record" {
			if read := e.Field(name); read != nil && read.Index >= 0 && read.Ref == "" {
				loose--
			}
		}
	})
	return local && loose == 0
}
