from coopd.daemon.camera.freeze_retraction import FreezeRetraction
from coopd.records import EventRecord, Retraction


def test_only_events_opened_during_a_freeze_are_retracted_and_never_a_fall():
    freeze_retraction = FreezeRetraction()
    freeze_retraction.note(EventRecord(1, "running", 1, 0, None), now_s=10)
    freeze_retraction.note(EventRecord(2, "out_of_zone", 1, 0, None), now_s=15)
    freeze_retraction.note(EventRecord(1, "running", 1, 0, 9), now_s=16)
    freeze_retraction.note(EventRecord(3, "person_down", 2, 0, None, urgent=True), now_s=17)
    freeze_retraction.note(EventRecord(4, "plugin_fault", None, 0, None), now_s=18)
    assert freeze_retraction.retractions(frozen_since_s=10) == [Retraction(2)]
