//go:build unix && !linux

package mapped

func smallPages([]byte) {}
func largePages([]byte) {}
