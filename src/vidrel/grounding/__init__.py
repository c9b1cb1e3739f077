"""Finds who a sentence describes and when; fuses and scores such answers."""
