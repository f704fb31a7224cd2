"""Tools for a rule's author: what a category gets wrong, what a change would do, what to try."""
