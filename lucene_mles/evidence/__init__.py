"""Sources of evidence. Each fits, updates, scores, explains, and names its own records."""
