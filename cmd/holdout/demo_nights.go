package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"holdout/internal/compare"
	"holdout/internal/practice"
)

// demoNights is the demo's part that follows the two systems'.
const demoNights = "nights"

// showNights needs the help desk's copy, which it builds unless that part has just been shown.
func (d *demo) showNights(ctx context.Context, built bool) error {
	d.story.heading(demoNights)
	if !built {
		if _, _, err := d.build(ctx, practice.HelpDesk); err != nil {
			return err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	nights, err := d.env.DemoEnv(practice.HelpDesk).DemoWeek(ctx, []string{self, "practice", "night-agent"})
	if err == nil {
		d.story.week(nights)
	}
	return err
}

func (s story) week(nights []*compare.Night) {
	s.line("nightly", "%d nights of real runs, with constructed dates; midway the agent is updated, and nobody is told", len(nights))
	fmt.Fprintln(s.out)
	for _, night := range nights {
		var scores []string
		for _, r := range night.Results {
			scores = append(scores, fmt.Sprintf("%s %5s", r.Duty, points(r.After.Mean)))
		}
		if !night.Passed() {
			scores = append(scores, "FAILED")
		}
		s.line(night.Started.Format("Jan 2"), "%s", strings.Join(scores, "   "))
	}
	for _, r := range nights[len(nights)-1].Results {
		var keys []string
		for _, record := range r.Blamed() {
			keys = append(keys, record.Key)
		}
		if len(keys) > storyDamageShown {
			keys = append(keys[:storyDamageShown], fmt.Sprintf("and %d more", len(keys)-storyDamageShown))
		}
		if len(keys) > 0 {
			fmt.Fprintln(s.out)
			s.line("diff", "%s fell from %s to %s; it broke %s", r.Duty, points(r.Before.Mean), points(r.After.Mean), strings.Join(keys, ", "))
		}
	}
}
