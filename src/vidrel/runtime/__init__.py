"""Devices, precision, batching and model weights."""
