"""From tracks to relations."""
