# The post's rule, for the tightest cap that the validation levels can back: 0.1% if there are enough.
rule: post
max_fpr: null
joint: true # then tune a majority vote's thresholds together
