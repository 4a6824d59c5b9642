package main

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDocsLinksResolveAndReachEveryPage(t *testing.T) {
	targets := map[string][]string{}
	for _, page := range readManual(t) {
		for _, link := range page.links {
			target, err := resolveLink(page.path, link)
			if targets[page.path] = append(targets[page.path], target); err != nil {
				t.Errorf("%s: the link %s: %v", page.path, link, err)
			}
		}
	}
	reached := []string{"README.md"}
	for i := 0; i < len(reached); i++ {
		for _, target := range targets[reached[i]] {
			if !slices.Contains(reached, target) {
				reached = append(reached, target)
			}
		}
	}
	for _, page := range manualPages() {
		if !slices.Contains(reached, page) {
			t.Errorf("no link leads from the README to %s", page)
		}
	}
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// resolveLink gives a path from the checkout, or "" for another site, which is not asked.
func resolveLink(from, link string) (string, error) {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return "", err
	}
	target := from
	if address.Path != "" {
		target = path.Join(path.Dir(from), address.Path)
	}
	if _, err := os.Stat(filepath.Join(checkout, target)); err != nil || address.Fragment == "" {
		return target, err
	}
	page, err := readDocPage(target)
	if err == nil && !slices.ContainsFunc(page.headings, func(heading string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == address.Fragment
	}) {
		err = fmt.Errorf("%s has no such heading", target)
	}
	return target, err
}
