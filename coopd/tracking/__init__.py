"""Multi-person tracking: turns frames into passages, one for each person's visit.

The detector costs more than all the rest together, so it runs seldom, and people are followed
cheaply in between. Everything goes by timestamps, so a file gives the same result on a fast box and
a slow one. Start reading at `tracker.SparseTracker.update`. Its parts are:
- `scheduler`: when the detector runs.
- `kalman`: motion prediction and smoothing.
- `template`, `faces`, `background`: following people between detector passes.
- `candidates`, `association`: matching detections to tracks.
- `track`, `lifecycle`, `scenery`: a track's states, and the tests that change them.
- `reid`, `scorer`, `identity`, `gallery`: re-identification.
- `floor`: finding someone who has fallen.
- `parameters`: the tuned numbers, each with its source.
"""
