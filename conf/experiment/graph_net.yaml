# @package _global_
# The message-passing network on the capture graph.
defaults:
  - override /model: [graph_net]

name: graph_net
augment:
  symmetry: none # every copy has the same graph
