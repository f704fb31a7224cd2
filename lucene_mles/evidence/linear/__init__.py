"""One-versus-rest linear SVMs."""
