"""Decoding, shot cuts, camera motion and crops."""
