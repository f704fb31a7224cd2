"""From evidence to hits: the blend, and thresholds under the rules."""
