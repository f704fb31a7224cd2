"""Categorising inside other stacks: Lucene and Anserini, OpenSearch, Spark and scikit-learn."""
