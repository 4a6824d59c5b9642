package main

import (
	"errors"

	"github.com/spf13/cobra"

	"holdout/internal/alert"
	"holdout/internal/wellformed"
)

// webhookFlags gives a command --webhook and --slack. Once they are parsed, hooks gives what they name, checked.
func webhookFlags(command *cobra.Command) (hooks func() ([]alert.Hook, error)) {
	const either = " to this `URL`, or to the one in the environment variable of this name; repeatable"
	plain := command.Flags().StringArray("webhook", nil, "send alerts as JSON"+either)
	slack := command.Flags().StringArray("slack", nil, "send alerts in Slack's format"+either)
	return func() (all []alert.Hook, err error) {
		add := func(format alert.Format, given []string) {
			for _, text := range given {
				hook := alert.Hook{URL: text, Format: format}
				if wellformed.Variable(text) {
					hook = alert.Hook{Variable: text, Format: format}
				}
				all, err = append(all, hook), errors.Join(err, hook.Check())
			}
		}
		add(alert.JSON, *plain)
		add(alert.Slack, *slack)
		return all, err
	}
}
