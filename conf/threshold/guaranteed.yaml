# The post's rule, then a Neyman-Pearson cut on the final decision.
rule: guaranteed
max_fpr: 0.05
confidence: 0.95
calibration_share: 0.2 # of the training rows
joint: true # then tune a majority vote's thresholds together
