"""Networks turned into typed values: people, skeletons, faces, appearance."""
