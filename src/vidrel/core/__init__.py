"""Plain types and array maths: no I/O, no torch."""
