"""MEGA (Chen et al., CVPR 2020): a Faster R-CNN whose proposals look at other frames."""
