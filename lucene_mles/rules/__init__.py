"""The rule language: its files, its checks, and the matcher that applies it to term counts."""
