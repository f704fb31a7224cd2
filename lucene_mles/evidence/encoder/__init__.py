"""Meaning, from a sentence encoder. It needs the extra `encoder`."""
