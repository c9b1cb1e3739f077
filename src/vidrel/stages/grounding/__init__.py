"""The stages that answer sentences."""
