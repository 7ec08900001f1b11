"""Side studies on chess and Xiangqi. The pipeline loads each through its config; no other code imports them."""
