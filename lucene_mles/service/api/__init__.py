"""The operations. Their docstrings, and their records', are the text of the OpenAPI document."""
