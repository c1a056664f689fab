"""What the network says about each point, as channels of one array."""

OFFSET = slice(0, 2)
"""From the point to its cell's centre, (y, x) in units of `LENGTH`."""
MOTION = slice(2, 4)
"""From the cell's centre to its centre, or its mother's, in the frame before; units as above."""
NEWBORN = 4
"""Logit that the cell came from a division since the frame before."""
DIVIDING = 5
"""Logit that the cell divides before the next frame."""
SIZE = 6
"""log2 of the cell's diameter over `NOMINAL_DIAMETER`."""
COUNT = 7
DEPTH = 7
"""A network for stacks has this one more: `OFFSET` along z. It knows nothing of motion or division."""

UNSEEN = -3.0
"""The logit of `NEWBORN` and `DIVIDING` where no network has said."""

LENGTH = 12.0
"""Pixels of the network's input in one unit of offset or motion."""
NOMINAL_DIAMETER = 26.0
NOMINAL_BALL = 18.0
"""The diameter that is left as it is in 3D, where each pixel costs a whole column."""
