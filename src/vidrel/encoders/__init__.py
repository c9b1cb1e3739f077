"""Pretrained models that turn pixels and text into features and captions."""
