"""Every number that the plugin goes by, apart from its settings and the posture model's weights.

Each says where it comes from, in the words of `coopd.tracking.parameters`.
"""

# Speed.
MEASURE_S = 0.35
"""Chosen: the shortest look that gives a speed. A runner can cross a view in a second."""
MAX_MISFIT_M = 0.5
"""Chosen: how far a mark on the floor may be from where the others put it."""
MOST_MISFIT = 3.0
"""Chosen: in standard errors, by how much the head and the feet of a walker can disagree."""
BRISK_PACE_MPS = 1.4
"""Physical: where walkers are faster than this, the footage or the floor is, so the limit rises."""

# Running.
SURE_LOG_ODDS = 4.0
"""Chosen: speed and stride together must give this much for an event."""
STRIDE_LOG_ODDS = 5.0
"""Chosen: the most that the legs can say, either way."""
RUNNING_FORM = 0.9
"""Measured: over a few steps, walkers average 0.5, or 0.8 with full hands, and joggers 1.1."""
FORM_SPREAD = 0.3
"""Measured: of single skeletons about that average."""
FASTEST_MPS = 5.5
"""Physical: few run faster, and most cyclists do. Past this, legs must be seen to run."""
MAX_ARM_RAISE = 0.3
"""Chosen: arms add no more to the form, because walkers carry things."""
SPRINT_RATIO = 1.65
"""Physical: of the running speed. No walk reads as that, even a small child's."""
LEGS_PX = 60
"""Measured: the least height at which a skeleton shows a stride or a swing of the arms."""
LOOK_EVERY_S = 0.27
"""Chosen: out of step with walking and running, so that looks fall in all parts of a stride."""
LOOKS = 6
"""Physical: at that rate, enough skeletons to span a whole stride."""

# Person down.
CLEAR_LOG_ODDS = 1.4
"""Chosen: four to one. It takes this to say that someone is not lying, or has got up."""
MISS_COST = 2.0
"""Chosen: how much worse a missed fall is than a false alarm. It multiplies the odds of lying."""
BODY_PX = 30
"""Chosen: in a smaller box, a pixel or two of the detector's error is a change of shape."""
AS_TALL = 0.9
"""Measured: the least share of their last height that the box of someone still upright keeps."""
REFERENCE_EVERY_S = 0.45
"""Physical: about half of a fall. Renewed more often, the reference would sink with it."""
PASSING_UNDER = 0.2
"""Measured: in picture heights a second. A head that sinks faster than this is falling."""
SQUAT = 0.75
"""Physical: the width over height of a runner in full stride. A wider box may be toppling."""
AT_REST = 0.4
"""Physical: in body lengths a second, half of a walk. Nobody who lies travels as fast."""
SAME_POSE_IOU = 0.6
"""Measured: two boxes of someone who holds still overlap by more."""
HANDOVER_S = 4.0
"""Chosen: for how long a lost person's height is kept, for a passage that starts in their place."""
HANDOVER_REACH = 1.5
"""Chosen: that place is their last box, grown by this."""
RELEASE_S = 1.0
"""Chosen: for how long a condition must be over to close its event."""

# Abnormal walk.
MIN_SWING = 0.2
"""Measured: in torso lengths. Under this, a difference between the arms is the model's jitter."""
SAMPLES = 8
"""Chosen: the skeletons of a round, which has room for looks that fail."""
REST_S = 20.0
"""Chosen: the wait between rounds of skeletons, and the longest wait for one of someone at rest."""
