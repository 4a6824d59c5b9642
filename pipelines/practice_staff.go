package pipelines

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"holdout/internal/practice/crm"
	"holdout/schemas"
)

// StaffPractice sends the practice CRM, or a recorder in front of it, so many calls a second until ctx ends.
func StaffPractice(ctx context.Context, to string, seed uint64, rate float64) (calls int, err error) {
	const advice = "give the address of `holdout practice serve`, or of a recorder in front of it"
	if !(rate >= 0.001 && rate <= 1e6) {
		return 0, &schemas.InputError{Cause: fmt.Sprintf("--rate is %v", rate), Advice: "give a number of calls a second, such as 10"}
	}
	if u, err := url.Parse(to); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return 0, &schemas.InputError{Cause: fmt.Sprintf("%q is no URL", to), Advice: advice}
	}
	if calls, err = crm.KeepBusy(ctx, to, seed, time.Duration(float64(time.Second)/rate)); errors.Is(err, crm.ErrNotPractice) {
		err = &schemas.InputError{Cause: err.Error(), Advice: advice}
	}
	return calls, err
}
