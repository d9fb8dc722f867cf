"""Cross-camera re-identification: gives one `person` to someone's passages at several cameras.

Workers sum up each passage as a tracklet (`collector`). The daemon gives each pair of passages log
odds (`evidence`) from appearance (`cohort`), transit time (`transit`) and, where views overlap,
position (`overlap`). `linker` clusters them into people (`clustering`), and revises its links as
evidence grows. Descriptors, and all that is learnt about the cameras, stay in memory.

A stranger dressed like someone just seen can be linked to them, so events and verdicts never depend
on links.
"""
