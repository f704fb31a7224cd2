"""Text to term counts. Lucene is the only analyser, and is asked about each distinct word once."""
