# The best F1 on the validation split, among thresholds with an FPR of at most max_fpr there.
rule: post
max_fpr: 0.05
joint: false
