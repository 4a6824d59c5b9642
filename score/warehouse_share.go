package score

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"unicode/utf8"

	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/schemas/warehouse"
	"holdout/score/internal/duck"
	"holdout/score/internal/store"
)

const (
	linkFile      = "link.json"
	defaultSystem = "default"
)

func isSystemName(name string) bool {
	return utf8.RuneCountInString(name) <= 64 && regexp.MustCompile(`^[\pL\pN][\pL\pN_. -]*$`).MatchString(name)
}

// link is what Share stores. A relative Folder starts at the link's own.
type link struct {
	Format int    `json:"format"`
	System string `json:"system"`
	Folder string `json:"folder,omitempty"`
}

// place is where a system's rows are, and under what name.
type place struct {
	store  store.Store
	system string
	shared bool
}

func (w *Warehouse) link() (link, error) {
	path := filepath.Join(w.dir, linkFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return link{Format: 1, System: defaultSystem}, nil
	}
	var l link
	if err == nil && (json.Unmarshal(data, &l) != nil || l.Format != 1 || l.System == "") {
		err = &schemas.InputError{File: path, Cause: "this file is damaged, or from a newer release", Advice: "delete it, and run `holdout warehouse share` again"}
	}
	return l, err
}

func (w *Warehouse) locate() (place, error) {
	l, err := w.link()
	if err != nil {
		return place{}, err
	}
	at, err := w.follow(l)
	if err == nil && at.shared && !at.store.Exists() {
		// Starting anew there would hide the history, and every baseline with it.
		err = &schemas.InputError{File: at.store.Dir, Cause: "the shared warehouse is not there", Advice: "if it has moved, name its place with `holdout warehouse share`"}
	}
	return at, err
}

func (w *Warehouse) follow(l link) (place, error) {
	dir, err := filepath.Abs(w.dir)
	if dir = filepath.Join(dir, l.Folder); filepath.IsAbs(l.Folder) {
		dir = l.Folder
	}
	return place{store: store.Store{Dir: dir}, system: l.System, shared: l.Folder != ""}, err
}

// Share names the system and, if dir is given, moves its rows to the warehouse in that folder, which takes
// all later ones. Rows that are in a shared folder already stay as they are.
func (w *Warehouse) Share(ctx context.Context, dir, system string) error {
	old, err := w.link()
	if err != nil {
		return err
	}
	next := link{Format: 1, System: cmp.Or(system, old.System), Folder: old.Folder}
	if dir != "" {
		if next.Folder, err = w.pathTo(dir); err != nil {
			return err
		}
	}
	switch {
	case !isSystemName(next.System):
		return &schemas.InputError{Cause: fmt.Sprintf("%q can't name a system", system), Advice: "use up to 64 letters, digits, spaces, dots, dashes and underscores"}
	case next.Folder != "" && next.System == defaultSystem:
		return &schemas.InputError{Cause: "a system that shares a warehouse needs a name of its own", Advice: "give one with --system, or as `system` in holdout.yaml"}
	case next == old:
		return nil
	}
	own, err := w.follow(link{})
	if err != nil {
		return err
	}
	to, _ := w.follow(next) // it fails only as the call above does
	if err := moveRows(ctx, own.store, to); err != nil {
		return err
	}
	err = workspace.WriteFile(filepath.Join(w.dir, linkFile), func(out io.Writer) error { return json.NewEncoder(out).Encode(next) })
	if err != nil || !to.shared {
		return err
	}
	return own.store.Clear()
}

// pathTo keeps a relative path relative, so that the two folders can be moved together.
func (w *Warehouse) pathTo(dir string) (string, error) {
	own, ownErr := filepath.Abs(w.dir)
	other, err := filepath.Abs(dir)
	if err = errors.Join(ownErr, err); err != nil {
		return "", err
	}
	relative, _ := filepath.Rel(own, other) // empty if they are on two volumes
	ownInfo, _ := os.Stat(own)
	info, statErr := os.Stat(other)
	_, linkErr := os.Stat(filepath.Join(other, linkFile))
	switch {
	case statErr == nil && !info.IsDir():
		return "", &schemas.InputError{File: dir, Cause: "this is a file, and a warehouse is a folder"}
	case filepath.IsLocal(relative), os.SameFile(ownInfo, info), linkErr == nil:
		return "", &schemas.InputError{File: dir, Cause: "this folder belongs to one workspace", Advice: "share a folder outside the workspaces"}
	case relative == "" || filepath.IsAbs(dir):
		return other, nil
	}
	return relative, nil
}

// moveRows gives a workspace's own rows the system's name, in a shared warehouse or where they are.
func moveRows(ctx context.Context, own store.Store, to place) error {
	db, err := duck.Open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	name := duck.Text(to.system)
	edits, queries := map[string]store.Edit{}, map[string]string{}
	for _, table := range warehouse.Tables() {
		edits[table.Name] = store.Edit{Where: "true", Set: map[string]string{"system": name}}
		queries[table.Name] = "SELECT * REPLACE (" + name + " AS system) FROM " + duck.Name(table.Name)
	}
	if !to.shared {
		_, err := own.Rewrite(ctx, db, edits, false)
		return err
	}
	snapshot, err := own.Open(ctx, db, "")
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := snapshot.MakeAll(ctx); err != nil {
		return err
	}
	return to.store.Add(ctx, db, to.system, "moved-"+snapshot.Digest, queries)
}
