"""Camera self-calibration: learns field of view, tilt and height from the people who walk past.

A *walk* is about a second of steady movement by someone seen from head to foot. `calibrator`
collects walks, and `fit` weighs a grid of pinhole cameras against them. A `Camera` is a sample from
the result, so its uncertainty carries into speeds and events.

The floor is taken to be flat, the camera level from side to side, and the lens free of distortion.
Where everyone walks the same way, or feet are never in view, the lens stays uncertain.
"""
