# What `snakemake --cores all` does. These are the defaults; as they stand, they run the demo.

videos: []            # files or folders to add to the collection; with none at all, the demo video
out: results          # the results folder
objects: []           # names for the objects; what fits none of them keeps the detector's name
predicates:           # the relations to look for, in any words
  [ride, sit on, hold, push, chase, follow, walk with, move toward, move away from, move past,
   next to, in front of, behind, above, beneath]

sample:
  fps: 6              # frames a second that the detector looks at

detect:
  kind: fixed-classes # or open-vocabulary (OWLv2, Grounding DINO), which looks for `objects`
  model: facebook/detr-resnet-50   # any transformers detector: a hub name or a folder
  confident_score: null            # a box this sure may start a track; null suits the model

track:
  max_gap_s: 3        # an object may be hidden this long and keep its identity
  min_duration_s: 0.4 # the detector must be sure of an object for this long in all

regions:
  window_s: 1         # relations are scored in windows of this length
  hop_s: 0.5          # from one window to the next
  max_pairs: 10       # pairs kept in each window, the largest and closest first

clip:
  model: timm/vit_base_patch16_clip_224.openai   # an open_clip model: a hub name or a folder

caption:
  enabled: true       # false leaves the captions table empty
  model: HuggingFaceTB/SmolVLM-256M-Instruct     # any image-text-to-text model, such as BLIP-2
  prompt: null        # null asks a chat model for one short sentence, and gives others no prompt
  max_tokens: 32      # the longest caption
  every_s: 10         # caption each track, scene and main pair this often; 0 is every region

relate:
  model: clip-motion  # CLIP's text space and the pair's motion, with no training
  min_score: 0.3      # weaker relations are left out

dataset:
  tracks: null        # a file or folder of tracks to use in place of detecting and tracking

cache:
  dir: null           # null is `cache` in the results folder; experiments may share one

runtime:
  device: auto        # or cpu, cuda, mps
  precision: auto     # or fp32, bf16, fp16
  batch_size: null    # null suits the device
  shards: null        # jobs for each stage; null grows with the collection
