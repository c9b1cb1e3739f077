# A generated dataset, small enough to train and score OpenVidVRD on a laptop.
dataset:
  name: toy
relate:
  model: openvidvrd
detect:
  kind: colour
regions:
  frame_grid_fps: 30
  hop_s: 1
caption:
  enabled: false
train:
  epochs: 16
  decay_epochs: [10, 13, 15]
variants:
  untrained: {train.epochs: 0}
