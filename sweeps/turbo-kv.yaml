# turbo2 and turbo3 against f16, to 256K. The turbo types need a build of TheTom/llama-cpp-turboquant.
#   depthsweep run sweeps/turbo-kv.yaml --set server=build/bin/llama-server --set model=model.gguf
vars:
  server: llama-server
  model: model.gguf
command: ${server} -m ${model}
kv: [f16, turbo3, turbo2]
depth: 0-256K+4K
