"""Readers of the files that users bring: corpora, tables, links and vocabularies."""
