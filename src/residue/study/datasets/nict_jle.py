"""The NICT JLE corpus (Izumi et al., 2004): spoken English tests, graded from 1 to 9."""

import io
import re
import zipfile

import pandas as pd

from residue.core.errors import ResidueError

_INTERVIEW = re.compile(r"(?:^|/)LearnerOriginal/file(\d+)\.txt$")
_LEVEL = re.compile(r"<SST_level>\s*(\d+)\s*</SST_level>")
# The tags look like XML, but some are not: <?>, <.> and <SC?>.
_LEARNERS_TURN = re.compile(r"<B>(.*?)</B>", re.DOTALL)
_UNSPOKEN = re.compile(r"<(nvs|ctxt)>.*?</\1>", re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")

# The corpus has no split of its own. A sixth for testing is about the share that L-Bus has.
TEST_EVERY = 6


def read_corpus(archive: bytes) -> dict[str, pd.DataFrame]:
    """`train` and `test`, from the corpus's zip file."""
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            found = filter(None, map(_INTERVIEW.search, files.namelist()))
            interviews = {
                int(name[1]): read_interview(name.string, files.read(name.string)) for name in found
            }
    except zipfile.BadZipFile as error:
        raise ResidueError(f"the NICT JLE download is damaged: {error}") from error
    if not interviews:
        raise ResidueError("the NICT JLE download has no LearnerOriginal/file*.txt")
    rows = pd.DataFrame.from_dict(interviews, "index", columns=["text", "label"]).sort_index()
    tested = rows.index % TEST_EVERY == 0
    return {"train": rows[~tested], "test": rows[tested]}


def read_interview(name: str, content: bytes) -> tuple[str, float]:
    """All that the learner said, fillers and restarts included, and their grade."""
    try:
        interview = content.decode("cp932")
    except UnicodeDecodeError as error:
        raise ResidueError(f"{name} is not in the corpus's encoding: {error}") from error
    if not (level := _LEVEL.search(interview)):
        raise ResidueError(f"{name} has no <SST_level>")
    spoken = _TAG.sub("", _UNSPOKEN.sub("", " ".join(_LEARNERS_TURN.findall(interview))))
    return " ".join(spoken.split()), float(level[1])
