"""Tracks, captions and open-vocabulary relations from videos."""
