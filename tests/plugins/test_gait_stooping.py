from coopd.engine.pipeline import Pipeline
from coopd.records import Results
from coopd.sources.decode import read_frames
from testbed.body_scenes import at_rate


def test_reaching_to_the_floor_from_a_chair_is_not_running_away(models, videos):
    frames = at_rate(read_frames(videos / "falls/gmdcsa24/s1_adl_16.mp4"), 10)
    results = Results.of(Pipeline(models, ["gait"], threads=1).run(frames))
    assert (len(results.passages), results.events) == (1, {})
