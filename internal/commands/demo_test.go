package commands

import (
	"context"
	"maps"
	"testing"
	"time"

	"holdout/internal/practice"
	"holdout/internal/site"
)

func TestDemoStartsAnewAfterAnInterruption(t *testing.T) {
	e := Env{site.Env{Dir: t.TempDir()}}.DemoEnv(practice.CRM)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for ctx.Err() == nil {
			if mark, _, err := e.demoMark(ctx, practice.CRM); err == nil && len(mark.Sources) > len(practice.Recorded(1).Tables) {
				return // the recording is about to start
			}
			time.Sleep(time.Millisecond)
		}
	}()
	_, err := e.PrepareDemo(ctx, practice.CRM)
	if interrupt(); err == nil {
		t.Log("the demo ended before it could be interrupted; it is interrupted at its start instead")
		e = Env{site.Env{Dir: t.TempDir()}}.DemoEnv(practice.CRM)
		if _, err := e.PrepareDemo(ctx, practice.CRM); err == nil {
			t.Fatal("an interrupted demo went on")
		}
	}

	got, err := e.PrepareDemo(t.Context(), practice.CRM)
	if err != nil {
		t.Fatal(err)
	}
	want, err := Env{site.Env{Dir: t.TempDir()}}.PrepareDemo(t.Context(), practice.CRM)
	if err != nil {
		t.Fatal(err)
	}
	if got.Kept || got.Calls != want.Calls || got.Calls == 0 || !maps.Equal(got.Rows, want.Rows) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
