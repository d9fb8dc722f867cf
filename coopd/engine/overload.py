"""What gives way when a camera's `pace` falls under 1: first faces, and only then tracking.

Person down needs only the tracks, so it lasts as long as they do.
"""

FACES_SPENT_AT = 0.5
"""The pace at which faces have given all that they can."""
LONGEST_FACE_REST_S = 1.0
"""Well short of the gap that would count as unknown time."""
MIN_RATE_HZ = 3.0
"""However overloaded the box is: any slower, and walkers can no longer be followed."""


def face_rest_s(pace: float) -> float:
    """The least time between two frames that the analyzers of faces are handed."""
    return LONGEST_FACE_REST_S * min((1 - pace) / (1 - FACES_SPENT_AT), 1.0)


def tracking_pace(pace: float) -> float:
    """The share of their usual rates at which frames are analysed and the detector runs."""
    return min(pace / FACES_SPENT_AT, 1.0)


def analysis_rate_hz(usual_hz: float, share: float) -> float:
    """The frames analysed in a second, at a `tracking_pace`."""
    return max(min(MIN_RATE_HZ, usual_hz), usual_hz * share)
