"""MMN, the Mutual Matching Network, on person tubes; see docs/grounding-models.md."""
