# OpenVidVRD's Tables III to VI and Figure 4. Lay it over a dataset: --config vidvrd --config ablations
variants:
  # Table III, with linear stand-ins for what is left out
  aggregation-only: {openvidvrd: {spatial: linear, temporal: linear, prompts: linear}}
  with-refiner: {openvidvrd: {prompts: linear}}
  # Table IV
  sum: {openvidvrd: {aggregation: sum}}
  concat: {openvidvrd: {aggregation: concat}}
  # Table V
  both-adapters: {openvidvrd: {adapters: [visual, text]}}
  text-adapter: {openvidvrd: {adapters: [text]}}
  # Table VI
  hand-crafted: {openvidvrd: {prompts: hand-crafted}}
  continuous: {openvidvrd: {prompts: continuous}}
  conditional: {openvidvrd: {prompts: conditional}}
  # Figure 4
  tokens4-learned0: {openvidvrd: {prompt_tokens: 4, learned_share: 0}}
  tokens4-learned25: {openvidvrd: {prompt_tokens: 4, learned_share: 0.25}}
  tokens4-learned50: {openvidvrd: {prompt_tokens: 4, learned_share: 0.5}}
  tokens4-learned75: {openvidvrd: {prompt_tokens: 4, learned_share: 0.75}}
  tokens4-learned100: {openvidvrd: {prompt_tokens: 4, learned_share: 1}}
  tokens8-learned0: {openvidvrd: {prompt_tokens: 8, learned_share: 0}}
  tokens8-learned25: {openvidvrd: {prompt_tokens: 8, learned_share: 0.25}}
  tokens8-learned50: {openvidvrd: {prompt_tokens: 8, learned_share: 0.5}}
  tokens8-learned75: {openvidvrd: {prompt_tokens: 8, learned_share: 0.75}}
  tokens8-learned100: {openvidvrd: {prompt_tokens: 8, learned_share: 1}}
  tokens16-learned0: {openvidvrd: {prompt_tokens: 16, learned_share: 0}}
  tokens16-learned25: {openvidvrd: {prompt_tokens: 16, learned_share: 0.25}}
  tokens16-learned50: {openvidvrd: {prompt_tokens: 16, learned_share: 0.5}}
  tokens16-learned75: {openvidvrd: {prompt_tokens: 16, learned_share: 0.75}}
  tokens16-learned100: {openvidvrd: {prompt_tokens: 16, learned_share: 1}}
