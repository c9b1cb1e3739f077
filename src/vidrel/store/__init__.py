"""What is kept on disk: the cache, the collection and the tables."""
