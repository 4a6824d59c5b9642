package disguise

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"holdout/internal/table"
	"holdout/schemas"
	"holdout/schemas/value"
)

func parse(format string, args ...any) value.V {
	v, err := value.ParseJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		panic(err)
	}
	return v
}

// addressBook has 100 people, each the friend of the next and with one address, whose key holds theirs.
func addressBook() (*schemas.Model, []*table.Table) {
	model := &schemas.Model{Entities: []schemas.Entity{
		{Name: "person", Key: []string{"id"}, Fields: []schemas.Field{{Name: "id"}, {Name: "name"}, {Name: "friends", Ref: "person"}}},
		{Name: "address", Key: []string{"person", "n"}, Fields: []schemas.Field{{Name: "person", Ref: "person"}, {Name: "n"}, {Name: "name"}}},
	}}
	people, addresses := table.NewBuilder("person", []string{"id"}), table.NewBuilder("address", []string{"person", "n"})
	for n := range 100 {
		people.Add(table.Version{Key: parse("%d", n), Fields: parse(`{"id":%d,"name":%[1]d,"friends":[%d]}`, n, (n+1)%100)})
		addresses.Add(table.Version{Key: parse("[%d,1]", n), Fields: parse(`{"person":%d,"n":1,"name":%[1]d}`, n)})
	}
	people.Add(table.Version{Key: value.Int(100), Order: schemas.Order{Time: 2}, Fields: parse(`{"id":100}`)})
	return model, []*table.Table{people.Finish(), addresses.Finish()}
}

func TestShuffleKeepsReferencesAndCanBeUndone(t *testing.T) {
	model, tables := addressBook()
	through := schemas.Order{Time: 1}
	s := NewShuffle(model, "person", tables, through, []byte("seed"))
	shown := s.Tables(tables, through)
	people, addresses := shown[0], shown[1]
	if people.Len() != 100 {
		t.Fatalf("%d people, want those that are there by then", people.Len())
	}
	neighbours := 0
	for row := range people.Len() {
		person := people.Row(row)
		name, _ := person.Get("name").Int()
		friend := people.Find(person.Get("friends").Items()[0])
		if got, _ := people.Row(friend).Get("name").Int(); got != (name+1)%100 || !addresses.Row(row).Get("name").Equal(person.Get("name")) {
			t.Errorf("%s has the friend %d and the address %s", person, got, addresses.Row(row))
		}
		if friend == row+1 {
			neighbours++
		}
		restored := s.Restore([]schemas.Change{
			{Entity: "person", Key: people.Key(row), Before: person, MergedInto: people.Key(friend)}, {Entity: "address", Key: addresses.Key(row)},
		})
		if c := restored[0]; !c.Before.Equal(tables[0].Row(int(name))) || !c.Key.Equal(value.Int(name)) ||
			!c.MergedInto.Equal(value.Int((name+1)%100)) || !restored[1].Key.Equal(tables[1].Key(int(name))) {
			t.Errorf("%s is restored as %v", person, restored)
		}
	}
	if neighbours > 5 {
		t.Errorf("%d records still follow their neighbour", neighbours)
	}
	again, other := NewShuffle(model, "person", tables, through, []byte("seed")), NewShuffle(model, "person", tables, through, []byte("other"))
	order := func(s *Shuffle) string {
		return fmt.Sprint(s.Shown("person", value.Int(1)), s.Shown("person", value.Int(2)), s.Shown("person", value.Int(3)))
	}
	if order(s) != order(again) || order(s) == order(other) {
		t.Errorf("one seed gives %s and %s, another %s", order(s), order(again), order(other))
	}
}

func TestHideLeavesTheModelAlone(t *testing.T) {
	model, _ := addressBook()
	if hidden := Hide(model, "person", "name"); !hidden.Entities[0].Field("name").Hidden || model.Entities[0].Field("name").Hidden {
		t.Error("only the new model should hide the field")
	}
}

func write(t *testing.T, dir string, files ...string) {
	t.Helper()
	for _, file := range files {
		path, text, _ := strings.Cut(file, "=")
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFolderLeavesOutSecretsAndKeepsNewFiles(t *testing.T) {
	root := t.TempDir()
	open := []string{"agent.py", "lib/code.py", "duties/notes.txt", "settings.yaml", "given.csv"}
	secret := []string{"duties/key.csv", "duties/old.yml=answer_key: {}", "data/log.csv", ".git/HEAD", "ws/model.yaml", "other/model.yaml", "other/workspace.json"}
	write(t, root, slices.Concat(open, secret)...)
	if err := os.Symlink("duties/key.csv", filepath.Join(root, "alias")); err != nil {
		t.Fatal(err)
	}
	paths := []string{filepath.Join(root, "duties/key.csv"), filepath.Join(root, "ws"), filepath.Join(root, "given.csv")}
	f, err := SurveyFolder(root, paths, []string{"log.csv"}, []string{"../" + filepath.Base(root) + "/agent.py", "./given.csv"})
	if err != nil {
		t.Fatal(err)
	}
	dir, err := f.Open()
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range slices.Concat(open, secret, []string{"alias"}) {
		path, _, _ := strings.Cut(file, "=")
		if _, err := os.Stat(filepath.Join(dir, path)); (err == nil) != slices.Contains(open, file) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if program := f.Command(dir)[0]; !filepath.IsAbs(program) || !slices.Equal(f.Given, []string{"given.csv"}) {
		t.Errorf("the program is %s, and it is given %v", program, f.Given)
	}

	write(t, dir, "out/run.log=new", "duties/key.csv=forged")
	if err := f.Close(dir); err == nil {
		t.Error("a file that would replace the key went unreported")
	}
	defer os.RemoveAll(dir)
	made, _ := os.ReadFile(filepath.Join(root, "out/run.log"))
	key, _ := os.ReadFile(filepath.Join(root, "duties/key.csv"))
	if string(made) != "new" || len(key) > 0 {
		t.Errorf("the new file holds %q, and the key %q", made, key)
	}
}

func TestFolderWithNoSecretIsUsedAsItIs(t *testing.T) {
	f, err := SurveyFolder(t.TempDir(), []string{t.TempDir()}, nil, []string{"agent"})
	if err != nil {
		t.Fatal(err)
	}
	if dir, err := f.Open(); dir != "" || err != nil {
		t.Errorf("got %q, %v", dir, err)
	}
}
