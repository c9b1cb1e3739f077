# Generated videos and sentences, on which small MMN and TubeDETR learn from scratch on a laptop.
dataset:
  name: toy-grounding
detect:
  kind: colour
regions:
  window_s: 0.5
caption:
  enabled: false
ground:
  models: [zero-shot, mmn, tubedetr, tubedetr+mmn, mmn+tubedetr]
mmn:
  tubes: []
  text: small
  width: 64
  kernel: 3
  layers: 3
  joint: 64
  epochs: 24
  batch_size: 4
  learning_rate: 0.002
  decay_epochs: [16, 21]
  text_rate: 1
tubedetr:
  start: null
  text: small
  backbone: [16, 32, 48, 64]
  width: 64
  heads: 4
  encoder_layers: 1
  decoder_layers: 2
  feed_forward: 128
  stride: 1
  resolution: 64
  fps: 2.5
  dropout: 0
  span_dropout: 0
  augment: [time]
  gaze_loss: 2
  epochs: 24
  batch_size: 8
  learning_rate: 0.001
  decay_epochs: [19]
  backbone_rate: 1
  average: 0.99
