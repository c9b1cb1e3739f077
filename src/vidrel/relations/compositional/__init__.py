"""Our relation model: a predicate is a manner times a place, or an act of its own."""
