// Package mapped reads immutable files without holding them in the process's own memory.
package mapped

import "os"

// smallFile is the size below which a copy costs less than a mapping.
const smallFile = 256 << 10

const largePage = 2 << 20

// File is the content of a file that nobody changes. Data is valid while the File is reachable, so nothing
// that outlives it may point into Data, and each use must end with runtime.KeepAlive.
type File struct {
	Data   []byte
	mapped bool
}

// Of wraps bytes that are already in memory.
func Of(data []byte) *File { return &File{Data: data} }

// Blank gives zeroed memory that belongs to no file, and may be written. The collector doesn't count a large one, and so
// doesn't let as much garbage again pile up beside it.
func Blank(size int) *File {
	if size >= largePage {
		if f := mapBlank(size); f != nil {
			return f
		}
	}
	return Of(make([]byte, size))
}

// Open maps a file, or reads it where it is small or can't be mapped.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() >= smallFile {
		if f := mapFile(file, info.Size()); f != nil {
			return f, nil
		}
	}
	data, err := os.ReadFile(path)
	return Of(data), err
}
