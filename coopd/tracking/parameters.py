"""Every number that the tracker goes by.

Lengths are in statures (see `geometry.stature`) and costs in nats, unless a name says otherwise.
Each says where it comes from:

- Fitted: chosen on the changed copies of the labelled clips. `make bench-tracking.fit` gives the
  score on a scene that is left out.
- Measured: read off footage or a model's output, apart from the tracker's score.
- Physical: follows from how people or cameras are built.
- Chosen: a judgement or a limit.

Other modules use no number but to count, halve or double.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """The tracker's tuned numbers. `FITTED` holds the defaults."""

    # Motion.
    walk_speed: float = 0.8
    """Physical: 1.35 m/s for someone of 1.70 m, in statures a second."""
    acceleration: float = 0.17
    """Fitted: how far a velocity wanders in a second."""
    vertical_share: float = 0.22
    """Fitted: motion up or down the picture, as a share of that across it."""
    velocity_memory_s: float = 5.0
    """Fitted: the time in which an unobserved velocity fades to 1/e."""
    shape_drift: float = 0.045
    """Fitted: how far an edge wanders in a second, with the swing of limbs."""
    posture_change: float = 0.3
    """Physical: how far an edge goes in a fall between two passes."""
    slenderness: float = 2.2
    """Physical: the least height over width of a whole person on their feet."""

    # Association.
    match_cost: float = 1.0
    """Fitted: how much likelier than someone new a match must be."""
    gate: float = 2.0
    """Fitted: past this cost by place alone, appearance cannot make a match."""
    tail_freedom: float = 8.0
    """Fitted: the degrees of freedom of Student's t, which models a box's error."""
    exception_cost: float = 4.0
    """Fitted: of supposing hidden legs, or a change of posture."""
    exclusive_log_odds: float = 6.0
    """Fitted: for a box that can be nobody else's."""
    appearance_weight: float = 2.0
    """Fitted: of appearance against position, of which the filter is too sure in crossings."""
    hidden_edge_noise: float = 0.13
    """Fitted: the spread of a side or top that is behind someone."""
    edge_margin: float = 0.01
    """Measured: how far short of the border a cut box ends, in the picture's longer side."""

    # The track score.
    confirm_score: float = 4.5
    """Fitted: the log odds that confirm a track. No one cue counts for more."""
    miss_cost: float = 2.0
    """Fitted: of a pass that misses someone in full view."""
    overlap_cost: float = 7.0
    """Fitted: of a box that coincides with a better one."""
    glimpse_discount: float = 0.7
    """Fitted: the share of its evidence that a box loses by lying wholly behind someone."""
    max_tracks: int = 64
    """Chosen: past this, newcomers wait for a free place, the surest first."""

    # Templates.
    template_cells: int = 400
    """Chosen: an area that shows clothes and outline, but not the folds that each step changes."""
    template_sharpness: float = 7.0
    """Fitted: the power by which a place's likelihood falls with its error."""
    template_misfit: float = 0.55
    """Fitted: a match leaves under this share of the error of a typical wrong place."""
    min_visible: float = 0.3
    """Fitted: the least share of something that is enough to go by."""

    # Faces.
    face_share: float = 0.3
    """Physical: a face's width over that of shoulders and arms."""
    face_spread: float = 0.35
    """Fitted: how far a face is from where its body suggests, in its own widths."""
    face_noise: float = 0.08
    """Fitted: the spread of a detected face's edges, in its own widths."""
    face_log_odds: float = 3.0
    """Fitted: for a face being someone's who is tracked, before its place is looked at."""
    near_face_px: float = 16.0
    """Fitted: the least width worth a search, in a picture of `picture_px`."""
    face_memory_s: float = 0.9
    """Fitted: for how long the filter's idea of a face outlasts its last sighting."""

    # Re-identification.
    colour_distance: float = 0.3
    """Measured: where one person and two are equally likely. Four scenes gave 0.24 to 0.36."""
    colour_weight: float = 5.0
    """Measured: nats for each e-fold of that distance. The same scenes gave 4.5 to 7.8."""
    crossing_iou: float = 0.2
    """Chosen: the overlap from which two tracks may change people."""
    swap_log_odds: float = 2.0
    """Fitted: needed to undo such a change. Twice as much, to undo it later."""
    usual_views: int = 50
    """Chosen: how many views the long-term mean appearance follows: about half a minute."""
    rejoin_log_odds: float = 0.5
    """Fitted: for a newcomer being someone lost in that place, before appearance counts."""
    border_cost: float = 2.0
    """Fitted: taken off those odds if only one of the two was at the picture's border."""
    absence_cost: float = 0.5
    """Fitted: taken off too at the border, for each second of absence and each recent arrival."""
    link_log_odds: float = 2.0
    """Chosen: needed to link `person`. A wrong link is worse than a missed one."""

    # Scheduling.
    lag_s: float = 0.38
    """Chosen: frames are held back for as long as lets a camera's events come within a second."""
    uncertainty_limit: float = 0.05
    """Fitted: the position uncertainty, in a crowd, past which passes come faster than usual."""
    hurry_speeds: float = 1.5
    """Physical: in multiples of a walk, where running starts."""
    passing_growth: float = 0.13
    """Fitted: the growth in a second of someone who is about to pass under the camera."""
    idle_s: float = 5.0
    """Chosen: the longest wait between looks at what is at rest, or has proved to be nobody."""
    sweep_s: float = 10.0
    """Chosen: between passes at full size, for anyone small whom motion hid."""

    # The background model.
    picture_px: int = 512
    """Chosen: the side at which people are followed, as it is the detector's largest."""
    background_px: int = 320
    """Chosen: for a frame with a longer side, the model halves that picture."""
    noise_levels: float = 6.0
    """Measured: a sensor's noise, with compression's flicker, in levels out of 255."""
    change_levels: int = 14
    """Measured: a difference that such noise seldom makes."""
    foreground_share: float = 0.2
    """Measured: the least of their box that a person fills. Of a whole picture, it is unsteady."""
    min_blob_cells: int = 10
    """Measured: about a sixth of the smallest person that the detector finds."""
    learn_s: float = 1.5
    """Chosen: how fast the scene follows changes too slight to be foreground, such as daylight."""
    shadow_depth: float = 0.3
    """Measured: the log of how far a cast shadow dims a floor."""
    box_margin: float = 0.15
    """Measured: by what share a person's box may be too small."""

    # Scenery.
    travel: float = 0.25
    """Measured: more than a reflection in a door, or a dragged box, moves."""
    figure_cells: int = 80
    """Measured: the side of a patch on which the smile of someone seen from the chest up shows."""
    life_ratio: float = 4.0
    """Measured: a sign of life, over the patch's median change."""

    # The floor search.
    sunk_share: float = 0.65
    """Physical: under this share of their height, a person is no longer on their feet."""
    same_palette: float = 0.3
    """Measured: under the likeness of fallers to themselves, whom the floor lights differently."""
    floor_search_s: float = 3.0
    """Chosen: for how long the floor is searched, and the wait between turned passes."""


FITTED = Parameters()
