"""A model: its immutable commits, what makes one from another, and what answers from one."""
