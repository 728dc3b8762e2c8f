# Did a change to llama-server alter its speed at depth?
#   depthsweep run sweeps/two-builds.yaml --set model=model.gguf
vars:
  model: model.gguf
command: ${build} -m ${model}
matrix:
  build:
    before: build-before/bin/llama-server
    after: build-after/bin/llama-server
baseline: before
depth: 0 4K-128K*2
runs: 5
