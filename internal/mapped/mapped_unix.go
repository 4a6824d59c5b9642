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
	return owning(&File{Data: data, mapped: true})
}

func mapBlank(size int) *File {
	data, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil
	}
	largePages(data)
	return owning(&File{Data: data})
}

func owning(f *File) *File {
	runtime.AddCleanup(f, func(data []byte) { _ = unix.Munmap(data) }, f.Data)
	return f
}

// Release gives back the memory of the parts read so far. They are read again when they are next used.
func (f *File) Release() {
	if f.mapped {
		_ = unix.Madvise(f.Data, unix.MADV_DONTNEED) // only advice
		runtime.KeepAlive(f)
	}
}
