"""The methods. Each weighs a text's terms, multiplies by a sparse matrix, and finishes the sums."""
