package site

import (
	"context"
	"slices"

	"holdout/internal/front"
	"holdout/internal/pace"
	"holdout/internal/twin"
	"holdout/schemas"
)

// RecordedPace reads from the log's calls what is asked for, and says what it found.
func (e Env) RecordedPace(ctx context.Context, model *schemas.Model, latency, limits bool) (front.Options, error) {
	var options front.Options
	if !latency && !limits {
		return options, nil
	}
	survey, err := e.surveyCalls(ctx, model)
	if err != nil {
		return options, err
	}
	if latency {
		if options.Latency = survey.Latency(); options.Latency == nil {
			e.Notef("No latency is added: the log shows no call with its duration.")
		} else {
			e.Notef("Latency: %s.", options.Latency)
		}
	}
	if limits {
		var none error
		if options.Limit, none = survey.Limit(); none != nil {
			e.Notef("No rate limit is kept: %s.", none)
		} else {
			e.Notef("Rate limit: %s.", options.Limit)
		}
	}
	return options, nil
}

func (e Env) surveyCalls(ctx context.Context, model *schemas.Model) (*pace.Survey, error) {
	_, log, err := e.Open()
	if err != nil {
		return nil, err
	}
	survey := &pace.Survey{}
	sources, err := log.Sources(ctx)
	if err != nil || !slices.ContainsFunc(sources, func(s *schemas.Source) bool { return s.Kind == schemas.SourceTraffic }) {
		return survey, err
	}
	program, err := twin.Compile(model)
	if err != nil {
		return nil, err
	}
	for event, err := range log.Events(ctx) {
		if err != nil {
			return nil, err
		}
		if event.Call != nil {
			route, _ := program.Match(&event.Call.Request)
			survey.Add(route, event)
		}
	}
	return survey, nil
}
