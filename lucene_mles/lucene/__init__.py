"""Lucene itself: its analysers, and the index that a model is."""
