//go:build unix

package mapped

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func mapFile(file *os.File, size int64) *File {
	data, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	smallPages(data)
	f := &File{Data: data, mapped: true}
	runtime.AddCleanup(f, func(data []byte) { _ = unix.Munmap(data) }, data)
	return f
}

// Release gives back the memory of the parts read so far. They are read again when they are next used.
func (f *File) Release() {
	if f.mapped {
		_ = unix.Madvise(f.Data, unix.MADV_DONTNEED) // only advice
		runtime.KeepAlive(f)
	}
}
