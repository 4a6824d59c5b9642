package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"holdout/internal/testenv"
)

// keepsPromise demands that each line of a release's listing is still among today's. When pinning, it writes
// this release's instead.
func keepsPromise(t testing.TB, file string, today []string) {
	slices.Sort(today)
	if *pin && filepath.Dir(file) == releaseDir {
		if err := os.WriteFile(file, []byte(strings.Join(slices.Compact(today), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	promised, err := os.ReadFile(file)
	if err != nil || len(promised) == 0 {
		t.Fatal(file, "promises nothing:", err)
	}
	for line := range strings.Lines(string(promised)) {
		if _, kept := slices.BinarySearch(today, strings.TrimSpace(line)); !kept {
			t.Errorf("%s promises what is gone or changed: %s", file, strings.TrimSpace(line))
		}
	}
}

func TestPinnedPromisesAreKept(t *testing.T) {
	t.Parallel()
	columns := binary{t.TempDir()}.run(t, "sql", "--format", "csv",
		"select 'sql ' || table_name || '.' || column_name || ' ' || replace(data_type, ',', ';') as line from information_schema.columns where table_schema = 'main'")
	today := slices.Concat(commandLines(), strings.Split(strings.TrimSpace(columns), "\n")[1:], goAPI(t))
	for _, dir := range pastReleases(t) {
		keepsPromise(t, filepath.Join(dir, "promise.txt"), today)
	}
}

func commandLines() (lines []string) {
	for _, command := range publicCommands() {
		lines = append(lines, "command "+command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			line := "flag " + command.CommandPath() + " --" + flag.Name
			if flag.NoOptDefVal == "" {
				line += " VALUE"
			}
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
				line += " (default " + flag.DefValue + ")"
			}
			lines = append(lines, line)
		})
	}
	return lines
}

// goAPI reads what the compiler wrote for the packages that others can import.
func goAPI(t *testing.T) (lines []string) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Export}}",
		"./schemas/...", "./ingest", "./infer", "./replay", "./score", "./pipelines")
	list.Dir = testenv.Repository(t)
	out, err := list.Output()
	if err != nil {
		t.Fatal(list.Args, err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		if !strings.HasPrefix(path, "holdout/") || strings.Contains(path, "/internal/") {
			continue
		}
		imported, err := packages.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range imported.Scope().Names() {
			if token.IsExported(name) {
				for _, line := range describeObject(imported.Scope().Lookup(name)) {
					lines = append(lines, "go "+path+"."+name+line)
				}
			}
		}
	}
	for _, line := range lines {
		if strings.Contains(line, "internal/") && !ofStage.MatchString(line) {
			t.Error("a program outside the module can't use", line)
		}
	}
	return lines
}

func describeObject(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{" const " + typeText(object.Type()) + " = " + object.Val().ExactString()}
	case *types.TypeName:
		return describeType(object.Type())
	}
	return []string{" " + typeText(object.Type())}
}

// describeType has a line for each field and method, so that more can be added. An interface can't take more.
func describeType(named types.Type) (lines []string) {
	if record, ok := named.Underlying().(*types.Struct); ok {
		lines = append(lines, " struct")
		for i := range record.NumFields() {
			if field := record.Field(i); field.Exported() {
				lines = append(lines, strings.TrimSpace("."+field.Name()+" "+typeText(field.Type())+" "+record.Tag(i)))
			}
		}
	} else if methods, ok := named.Underlying().(*types.Interface); ok {
		lines = append(lines, fmt.Sprintf(" interface of %d methods", methods.NumMethods()))
	} else {
		lines = append(lines, " type "+typeText(named.Underlying()))
	}
	if !types.IsInterface(named) {
		named = types.NewPointer(named)
	}
	for method := range types.NewMethodSet(named).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, "."+method.Obj().Name()+" "+typeText(method.Type()))
		}
	}
	return lines
}

// ofStage is what the stages hand each other, which alone may name internal types.
var ofStage = regexp.MustCompile(`^go holdout/(ingest|infer|replay)\.`)

// typeText leaves out the names of parameters, which may change.
func typeText(of types.Type) string {
	signature, ok := of.(*types.Signature)
	if !ok {
		return strings.ReplaceAll(types.TypeString(of, nil), "holdout/", "")
	}
	list := func(tuple *types.Tuple) string {
		var texts []string
		for v := range tuple.Variables() {
			texts = append(texts, typeText(v.Type()))
		}
		return strings.Join(texts, ", ")
	}
	parameters := list(signature.Params())
	if signature.Variadic() {
		parameters += "..."
	}
	return "func(" + parameters + ") (" + list(signature.Results()) + ")"
}
