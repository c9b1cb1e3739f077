# `compositional` on ImageNet-VidVRD, from its annotations and published tracks, with no video files.
# Add: --set dataset.root=FOLDER --set dataset.tracks=FILE
dataset:
  name: vidvrd
  open_videos: false
  tasks: [sgdet, predcls]
regions:
  frame_grid_fps: 30  # windows of 30 frames, every 15
  max_pairs: 100
train:
  epochs: 18
  decay_epochs: [13, 17]
  batch_size: 256
  learning_rate: 0.003
  weight_decay: 0.2
  held_out: 0
runtime:
  shards: 2           # starting a job takes longer than its videos do
