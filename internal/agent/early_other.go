//go:build unix && !(linux && cgo)

package agent

func watchedEarly() int { return 0 }
