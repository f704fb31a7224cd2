"""Answers from a snapshot: hits for texts, and the reasons for them."""
