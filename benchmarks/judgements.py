"""Every figure of the face, gait and person-down rules, each beside the original method's."""

from benchmarks import body, faces

if __name__ == "__main__":
    faces.main()
    body.main()
