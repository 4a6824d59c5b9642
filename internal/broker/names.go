package broker

// EventsTopic names the topic of a log's events.
func EventsTopic(prefix string) string { return prefix + ".events" }

// ControlTopic names the topic that says which of a log's events are committed.
func ControlTopic(prefix string) string { return prefix + ".control" }
