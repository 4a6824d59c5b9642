package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// AppendLines adds whole lines to a file, durably. It first drops the half line that a killed writer may have
// left, of which nobody was told that it was stored. The caller must be the only writer.
func AppendLines(path string, mode fs.FileMode, lines []byte) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	end, err := dropTornLine(file)
	if err == nil {
		_, err = file.WriteAt(lines, end)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil && end == 0 {
		err = SyncFolder(filepath.Dir(path))
	}
	return err
}

func dropTornLine(file *os.File) (end int64, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	block := make([]byte, 4096)
	for end = size; end > 0 && err == nil; {
		part := block[:min(end, int64(len(block)))]
		end -= int64(len(part))
		_, err = file.ReadAt(part, end)
		if i := bytes.LastIndexByte(part, '\n'); i >= 0 {
			end += int64(i + 1)
			break
		}
	}
	if err == nil && end < size {
		err = file.Truncate(end)
	}
	return end, err
}
