# The training-free grounder on VidSTG. Add: --set dataset.root=FOLDER
# To train the others too: --set ground.models=zero-shot,mmn+tubedetr
dataset:
  name: vidstg
mmn:
  tubes: []           # its sentences are about things as well as people
tubedetr:
  epochs: 10
  gaze_loss: 1        # the paper has 0, and starts from MDETR: --set tubedetr.start=FILE
