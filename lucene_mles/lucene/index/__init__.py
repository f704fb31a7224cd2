"""A model's Lucene index: keyed records, some of which are meta-documents with postings."""
