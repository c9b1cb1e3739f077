"""From frames to labelled tracks."""
