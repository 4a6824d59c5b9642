package commands

import (
	"context"
	"net"
	"os"
	"sync"
	"time"

	"holdout/internal/front"
	"holdout/internal/pages"
	"holdout/internal/site"
	"holdout/internal/workspace"
	"holdout/schemas"
	"holdout/score"
)

// UI serves the pages on loopback until ctx ends.
func (e Env) UI(ctx context.Context, address string, ready func(url string) error) error {
	if host, _, _ := net.SplitHostPort(address); host != "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return &schemas.InputError{
			Cause:  "the pages show records and ask for no password, so they are served on loopback only",
			Advice: "listen on 127.0.0.1 and use a tunnel, or hand round the file that `holdout report` writes",
		}
	}
	open := e.freshReaders()
	reader, err := open(ctx)
	if err != nil {
		return err
	}
	if err := reader.Close(); err != nil {
		return err
	}
	server, err := front.Listen(address, pages.Handler(open))
	if err != nil {
		return err
	}
	return serveUntilDone(ctx, server, ready)
}

// freshReaders opens the warehouse, and first tells it of the model whenever that file has changed.
func (e Env) freshReaders() func(context.Context) (*score.Reader, error) {
	var (
		mutex sync.Mutex
		noted time.Time
	)
	return func(ctx context.Context) (*score.Reader, error) {
		w, err := workspace.Open(e.Dir)
		if err != nil {
			return nil, err
		}
		mutex.Lock()
		defer mutex.Unlock()
		if info, err := os.Stat(w.Path(site.ModelFile)); err == nil && !info.ModTime().Equal(noted) {
			if _, err := e.WarehouseWithModel(ctx); err != nil {
				return nil, err
			}
			noted = info.ModTime()
		}
		return site.WarehouseOf(w).Reader(ctx)
	}
}
