"""Categorising with the links between documents."""
