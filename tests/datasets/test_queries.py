import pytest

from vidrel.core.errors import RunError
from vidrel.datasets.queries import read_queries

PAIRS = [("a.mp4", "the man, who sits"), ("7", 'the "café" sign')]
CLEAN = 'video,sentence\na.mp4,"the man, who sits"\n7,"the ""café"" sign"\n'
JSON_LINES = (
    '{"video": "a.mp4", "sentence": "the man, who sits"}\n\n'
    '{"Query": "the \\"café\\" sign", "Video": 7, "note": null}\n'
)


def read(tmp_path, content):
    path = tmp_path / "queries.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_queries(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n\n,,\n"),
        CLEAN.replace("\n", " \n"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("man, ", "man,\n"),
        CLEAN.partition("\n")[2],
        "My queries\n\n" + CLEAN + "# the end\n",
        CLEAN + "\ufeff" + CLEAN,
        'sep=;\nVideo;Sentence\na.mp4;the man, who sits\n7;the "café" sign',
        'n\t SENTENCE \tVideo_ID\n1\tthe man, who sits\ta.mp4\n2\tthe "café" sign\t7\n',
        JSON_LINES,
        JSON_LINES.encode("utf-16"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert [(query.video, query.sentence) for query in read(tmp_path, content)] == PAIRS


def test_sentences_about_one_video_have_their_own_ids(tmp_path):
    queries = read(tmp_path, "video,sentence\na,one\nb,one\na,two\n")
    assert [query.id for query in queries] == ["a-0", "b-0", "a-1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", " is empty"),
        ("video,sentence\n", " holds no queries"),
        ("\nfilm,words\na,b\n", ", line 2: expected CSV text with the header"),
        ("video,sentence,Sentence\na,b,c\n", ", line 1: two columns are called `sentence`"),
        (CLEAN + "b,the man, who sits\n", ", line 4: too many cells"),
        (CLEAN + 'b,"the man\nc,the dog\n', ", line 4: a quote is out of place"),
        (CLEAN + "b\n", ", line 4: the sentence is missing"),
        (CLEAN + ",the man\n", ", line 4: the video is missing"),
        (CLEAN.encode("cp1252"), ", line 3: this is not UTF-8"),
        (JSON_LINES + '{"video": "b"}', ", line 4: expected an object with"),
        (JSON_LINES + '{"video": ', ", line 4: expected one whole JSON object"),
    ],
)
def test_doubtful_files_are_refused(tmp_path, content, message):
    with pytest.raises(RunError, match=f"queries.txt{message}"):
        read(tmp_path, content)
