import pytest

from coopd.api import Box
from coopd.colours.assignment import NumberedFrame
from coopd.colours.corrections import apply_file
from coopd.errors import CoopdError

A, B = Box(0, 0, 1, 1), Box(5, 5, 6, 6)
MOMENTS = [NumberedFrame(frame, frame / 10, {1: A, 2: B}) for frame in (1, 3, 5, 7)]
HEADER = "action,first_frame,last_frame,person,other,note\n"


@pytest.fixture
def corrected(tmp_path):
    def apply(text, encoding="utf-8"):
        (tmp_path / "c.csv").write_bytes(text.encode(encoding))
        return [moment.people for moment in apply_file(tmp_path / "c.csv", MOMENTS, people=3)[0]]

    return apply


def test_lines_apply_in_order_to_their_own_frames(corrected):
    lines = ",1,7,1,2,undecided\nkeep,1,7,1,2\nswap,2,5,1,2\nswap,5,5,1,3\ndrop,7,7,2,\n"
    assert corrected(HEADER + lines) == [{1: A, 2: B}, {2: A, 1: B}, {2: A, 3: B}, {1: A}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Action;First frame;Last frame;Person;Other\r\nSwap;1;7,0;1;2\r\n;;;;\r\n", "utf-8-sig"),
        ("Trial 3\n\nother\tperson\taction\tlast_frame\tfirst_frame\n2\t1\tswap \t7\t1", "utf-8"),
        (HEADER + '# swap,1,1,1,2\n"swap", 1, 7, 1, 2, "vérifié,\ndeux fois"\n', "cp1252"),
    ],
)
def test_it_reads_what_spreadsheets_save(corrected, text, encoding):
    assert corrected(text, encoding) == [{2: A, 1: B}] * 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("swop,1,3,1,2", "action is 'swop'"),
        ("swap,0,3,1,2", "first_frame is '0'"),
        ("swap,1.5,3,1,2", "first_frame is '1.5'"),
        ("swap,1.000,3,1,2", "first_frame is '1.000'"),
        ("swap,5,3,1,2", "last_frame is '3'.* from 5 to 7"),
        ("swap,1,8,1,2", "last_frame is '8'"),
        ("swap,1,3,4,2", "person is '4'.* from 1 to 3"),
        ("swap,1,3,1", "other is ''"),
        ("swap,1,3,1,1", "person and other are the same"),
        ("drop,1,3,3", "no analysed frame in that range shows person 3"),
        ("swap,1,7,1,2", "it repeats line 2"),
        ("swap,1,7,2,1", "it repeats line 2"),
        ("swap;1;3;1;2", "action is 'swap;1"),
        ('swap,1,3,1,2,"open', "unexpected end of data"),
    ],
)
def test_a_wrong_correction_is_refused_by_line(corrected, line, message):
    with pytest.raises(CoopdError, match=f"line 4: {message}"):
        corrected(f"{HEADER}swap,1,7,1,2\n\n{line}")


def test_a_file_without_the_header_is_refused(corrected):
    with pytest.raises(CoopdError, match="keep the header"):
        corrected("swap,1,7,1,2\n")
