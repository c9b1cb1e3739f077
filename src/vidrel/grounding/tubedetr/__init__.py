"""TubeDETR. Layers are named as in the published checkpoints; see docs/grounding-models.md."""
