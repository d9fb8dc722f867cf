"""The tuned numbers of linking, each with its source as in `coopd.tracking.parameters`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkParameters:
    """The linker's tuned numbers. `LINKING` holds the defaults."""

    confidence: float = 0.75
    """Chosen: the least probability of a link. A wrong link is worse than a missed one."""
    return_confidence: float = 0.88
    """Chosen: of a return that one camera's tracker recognises, which takes 2 in log odds."""

    # Colour.
    cohort_prior: float = 2.0
    """Fitted: how many people the prior mean of colours counts for, in a camera's mean."""
    cohort_size: int = 200
    """Chosen: the mean follows about this many passages, and so the light."""
    colour_distances: tuple[float, float] = (0.37, 0.73)
    """Fitted: where one person and two are equally likely, with no cohort and with a large one."""
    colour_weight: float = 6.5
    """Fitted: nats for each e-fold of that distance."""
    best_likeness: float = 0.9
    """Chosen: the similarity given to identical colours. It is under 1, as uniforms match too."""
    half_views: float = 2.0
    """Fitted: the number of clear views whose mean gives half the evidence of many."""

    # Time.
    transit_spread: float = 0.25
    """Chosen: the log of how much two people's times over one route differ."""
    transit_prior: float = 5.0
    """Chosen: how many journeys it takes for their times to count as much as the flat prior."""
    transits: int = 200
    """Chosen: how many are remembered for each route."""

    # Place.
    step_s: float = 0.5
    """Chosen: between the moments at which two cameras are compared."""
    edge_margin: float = 0.015
    """Measured: a box this near the border may hide the feet. In heights of the picture."""
    same_place: float = 0.25
    """Physical: two people do not stand this close. In their heights, across the picture."""
    foreshortening: float = 2.0
    """Physical: a distance on the floor looks about this much shorter up the picture."""
    place_log_odds: float = 1.0
    """Fitted: for each moment at which two are in the same place, or in different ones."""
    moments: int = 600
    """Chosen: how many a homography is fitted to."""
    least_stride: float = 0.05
    """Measured: more than a box wavers in a step, in its heights."""
    support_ratio: float = 1.5
    least_support: int = 30
    """Fitted: a homography needs that many times the matches of chance, and this many more."""


LINKING = LinkParameters()
