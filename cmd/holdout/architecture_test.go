package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"holdout/internal/testenv"
)

// declaredIn gives a file's functions and types, with and without its package's name, and its methods as Type.Method.
func declaredIn(t *testing.T, path string) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Error(err)
		return nil
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.TypeSpec:
			names = append(names, node.Name.Name, file.Name.Name+"."+node.Name.Name)
		case *ast.FuncDecl:
			if node.Recv == nil {
				names = append(names, node.Name.Name, file.Name.Name+"."+node.Name.Name)
			} else {
				names = append(names, strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")+"."+node.Name.Name)
			}
		}
		return true
	})
	return names
}

func TestTheArchitecturePageNamesRealCode(t *testing.T) {
	page, err := os.ReadFile(testenv.Repository(t, "docs", "architecture.md"))
	links := regexp.MustCompile("\\[`([\\w.]+)`\\]\\((\\S+?\\.go)\\)").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(links) == 0 {
		t.Fatal("the page links to no code:", err)
	}
	for _, link := range links {
		if !slices.Contains(declaredIn(t, testenv.Repository(t, "docs", link[2])), link[1]) {
			t.Errorf("%s doesn't declare %s", link[2], link[1])
		}
	}
	for _, folder := range regexp.MustCompile("`([a-z/-]+/)`").FindAllStringSubmatch(string(page), -1) {
		if _, err := os.Stat(testenv.Repository(t, folder[1])); err != nil {
			t.Error(err)
		}
	}
}
