"""Small foundations that know nothing of Lucene or of models."""
