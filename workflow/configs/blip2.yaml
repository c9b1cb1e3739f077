# OpenVidVRD's captioner, on every region. It wants a GPU: the weights alone take 8 GB.
caption:
  model: Salesforce/blip2-opt-2.7b
  every_s: 0
