# Speculative decoding with a draft model, off and on. Long replies let the acceptance rate settle.
#   depthsweep run sweeps/speculation.yaml --set model=model.gguf --set draft=draft.gguf
vars:
  model: model.gguf
  draft: draft.gguf
command: llama-server -m ${model}
variants:
  - name: plain
  - name: speculative
    args: --spec-type draft-simple --model-draft ${draft}
depth: 0 8K-64K*2
tg: 512
