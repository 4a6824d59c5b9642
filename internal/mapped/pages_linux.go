package mapped

import "golang.org/x/sys/unix"

// smallPages keeps the read of one byte from mapping the two megabytes around it.
func smallPages(data []byte) { _ = unix.Madvise(data, unix.MADV_NOHUGEPAGE) } // only advice

func largePages(data []byte) { _ = unix.Madvise(data, unix.MADV_HUGEPAGE) } // only advice
