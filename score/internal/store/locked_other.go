//go:build !unix

package store

import "errors"

func isLocked(string) (bool, error) { return false, errors.ErrUnsupported }
