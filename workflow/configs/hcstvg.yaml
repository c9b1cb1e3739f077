# MMN, TubeDETR and their fusions on the newest HC-STVG in a folder. Add: --set dataset.root=FOLDER
# To skip training: --set tubedetr.weights=FILE, or --set ground.sources.mmn=PREDICTIONS
dataset:
  name: hcstvg
tubedetr:
  gaze_loss: 1        # the paper has 0, and starts from MDETR: --set tubedetr.start=FILE
ground:
  models: [mmn, tubedetr, tubedetr+mmn, mmn+tubedetr, tubedetr+mmn.paper, mmn+tubedetr.paper]
