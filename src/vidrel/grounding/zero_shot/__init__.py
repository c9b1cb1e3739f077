"""A grounder that needs no training; see docs/grounding.md."""
