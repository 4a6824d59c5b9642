//go:build !unix

package mapped

import "os"

// A mapped file can't be deleted on Windows, which would keep a new build from replacing the old.
func mapFile(*os.File, int64) *File { return nil }

func mapBlank(int) *File { return nil }

// Release does nothing here.
func (f *File) Release() {}
