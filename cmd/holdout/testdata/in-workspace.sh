#!/bin/sh
# Stands in for holdout where a tool begins each command with a --dir of its own, so that the test keeps the copy.
shift 2
exec holdout --dir "$WORKSPACE" "$@"
