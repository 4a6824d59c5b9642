package ingest

import (
	"fmt"

	"holdout/ingest/internal/locallog"
	"holdout/schemas"
)

// Pack encodes events of any sources of one log, without loss, compression or checksum, for a cache.
func Pack(events []schemas.Event) (data []byte) {
	var packer locallog.Packer
	packer.Start()
	for i := range events {
		data = packer.Append(data, events[i].Source.Number, &events[i])
	}
	return data
}

// Unpack undoes Pack, given the log's sources. The events keep data, so it must never change again.
func Unpack(data []byte, sources []*schemas.Source) ([]schemas.Event, error) {
	var unknown error
	events, err := new(locallog.Unpacker).Append(nil, data, func(number int32) *schemas.Source {
		if number < 1 || int(number) > len(sources) {
			unknown = fmt.Errorf("unpack events: the log has no source %d", number)
			return nil
		}
		return sources[number-1]
	})
	if err != nil {
		return nil, fmt.Errorf("unpack a cache: %w", err)
	}
	return events, unknown
}
