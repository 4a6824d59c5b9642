package input

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"holdout/schemas"
)

const (
	// Stdin is the Path of what was read from standard input.
	Stdin = "stdin"
	// MaxFiles is the most files of one command, and maxArchives how deeply zip archives may nest.
	MaxFiles    = 100_000
	maxArchives = 3
)

// Item is a file that can be read any number of times: on the disk, in an archive, or copied from a pipe.
type Item struct {
	// Path continues into an archive as into a folder.
	Path string
	// Size is the number of bytes that reading it reports.
	Size int64
	// Info is nil unless it is a file on the disk.
	Info fs.FileInfo

	open              func(*File) (io.Reader, error)
	packing, encoding string
	workbook          bool
}

// Listing is the files that some paths stand for.
type Listing struct {
	Items []*Item
	// Passed are the documents, pictures and programs that lie beside them in folders and archives.
	Passed []string

	encoding string
	closers  []func()
}

// List goes through folders and archives, in the order of names. The caller closes the listing.
func List(paths []string, stdin io.Reader, encoding string) (*Listing, error) {
	if err := checkEncoding(encoding); err != nil {
		return nil, err
	}
	l := &Listing{encoding: encoding}
	for _, path := range paths {
		before := len(l.Items)
		err := l.addPath(path, stdin)
		if err == nil && len(l.Items) == before {
			err = &schemas.InputError{File: path, Cause: "there are no data files in it"}
		}
		if err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

// Close releases the archives, and the copies of pipes.
func (l *Listing) Close() {
	for _, release := range l.closers {
		release()
	}
}

func (l *Listing) addPath(path string, stdin io.Reader) error {
	if path == "-" && stdin != nil {
		return l.addPipe(Stdin, stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return unopened(path, err)
	case info.IsDir():
		return l.addFolder(path)
	case info.Mode().IsRegular():
		return l.add(onDisk(path, info), 0)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return unopened(path, err)
	}
	defer pipe.Close()
	return l.addPipe(path, pipe)
}

func unopened(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &schemas.InputError{File: path, Cause: err.Error()}
}

func onDisk(path string, info fs.FileInfo) *Item {
	return &Item{Path: path, Size: info.Size(), Info: info, open: func(f *File) (io.Reader, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, unopened(path, err)
		}
		f.plain, f.closers = io.NewSectionReader(file, 0, info.Size()), append(f.closers, func() { _ = file.Close() })
		return file, nil
	}}
}

// addPipe keeps a copy, since a file may have to be read twice.
func (l *Listing) addPipe(path string, pipe io.Reader) error {
	content, release, err := spool(pipe)
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	l.closers = append(l.closers, release)
	return l.add(&Item{Path: path, Size: content.Size(), open: func(f *File) (io.Reader, error) {
		f.plain = content
		return io.NewSectionReader(content, 0, content.Size()), nil
	}}, 0)
}

var (
	// hidden are what systems and programs leave beside data: .DS_Store, ~$book.xlsx, _SUCCESS.
	hidden  = regexp.MustCompile(`(^|/)(\.[^/]|~\$|__MACOSX(/|$)|_(SUCCESS|(common_)?metadata)$|(?i:thumbs\.db|desktop\.ini)$)`)
	notData = regexp.MustCompile(`(?i)\.(md|rst|pdf|docx?|pptx?|html?|png|jpe?g|gif|svg|ya?ml|toml|py|sh|js|r|sql|ipynb|crc|md5|sha\d+)$|(^|/)(readme|licen[cs]e|notice)(\.txt)?$`)
)

// wanted judges a file in a folder or an archive by its path from there.
func (l *Listing) wanted(within, path string) bool {
	if hidden.MatchString(within) {
		return false
	}
	if notData.MatchString(within) {
		l.Passed = append(l.Passed, path)
		return false
	}
	return true
}

func (l *Listing) addFolder(folder string) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(within string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, filepath.FromSlash(within))
		switch {
		case err != nil:
			return unopened(path, err)
		case entry.IsDir() && hidden.MatchString(within):
			return fs.SkipDir
		case entry.IsDir() || !l.wanted(within, path):
			return nil
		}
		info, err := os.Stat(path)
		if err != nil {
			return unopened(path, err)
		}
		if !info.Mode().IsRegular() { // a link to a folder could lead in a circle
			l.Passed = append(l.Passed, path)
			return nil
		}
		return l.add(onDisk(path, info), 0)
	})
}

func (l *Listing) add(item *Item, archives int) error {
	if item.encoding = l.encoding; len(l.Items) >= MaxFiles {
		return &schemas.InputError{File: item.Path, Cause: fmt.Sprintf("there are more than %d files", MaxFiles), Advice: "ingest them in parts"}
	}
	file, err := item.Open(nil)
	if err != nil {
		return err
	}
	if file.Format != zipped {
		file.Close()
		l.Items = append(l.Items, item)
		return nil
	}
	l.closers = append(l.closers, file.Close)
	return l.addArchive(item, file, archives+1)
}

func (l *Listing) addArchive(item *Item, file *File, archives int) error {
	content, err := file.Random()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written under a member's name
		return file.Fault(0, "the zip archive or Excel workbook is damaged or truncated", "copy or save it again")
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == name })
	}
	switch {
	case has("xl/workbook.xml"):
		item.workbook, l.Items = true, append(l.Items, item)
		return nil
	case has("[Content_Types].xml"), has("mimetype"), has("Index/Document.iwa"):
		return file.Fault(0, "the file is an office document other than xlsx, which Holdout doesn't read", "save it as xlsx or CSV")
	case archives > maxArchives:
		return file.Fault(0, fmt.Sprintf("zip archives nest more than %d deep", maxArchives), "unpack them")
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range archive.File {
		within := strings.TrimPrefix(strings.ReplaceAll(member.Name, `\`, "/"), "./")
		if path := item.Path + "/" + within; !member.FileInfo().IsDir() && l.wanted(within, path) {
			if err := l.add(inArchive(path, member), archives); err != nil {
				return err
			}
		}
	}
	return nil
}

func inArchive(path string, member *zip.File) *Item {
	return &Item{Path: path, Size: int64(member.UncompressedSize64), packing: "zip", open: func(f *File) (io.Reader, error) {
		if member.Flags&1 != 0 {
			return nil, f.Fault(0, "the zip archive has a password", "unpack it first")
		}
		content, err := member.Open()
		if err != nil {
			return nil, f.Fault(0, fmt.Sprintf("it can't be unpacked (%v)", err), "unpack the archive first")
		}
		f.closers = append(f.closers, func() { _ = content.Close() })
		return content, nil
	}}
}
