# OpenVidVRD on VidOR. Add: --set dataset.root=FOLDER
dataset:
  name: vidor
relate:
  model: openvidvrd
regions:
  frame_grid_fps: 30  # windows of 30 frames, every 15
  max_pairs: 100
caption:
  model: Salesforce/blip2-opt-2.7b
  max_tokens: 20
  every_s: 0
