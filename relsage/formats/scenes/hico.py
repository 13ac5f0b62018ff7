"""HICO-DET: its own anno_bbox.mat, and the two JSON forms in which it is passed on."""

from collections.abc import Iterator
from typing import Any

import msgspec

from relsage.errors import InputError
from relsage.formats.decoding import decode, located, look_up
from relsage.formats.scenes import actions
from relsage.formats.scenes.source import Source
from relsage.scene import Box, Scene

_FIRST_PIXEL = 1
# Those of ids 1 to 117.
_VERBS = (
    "adjust,assemble,block,blow,board,break,brush with,buy,carry,catch,chase,check,clean,control,"
    "cook,cut,cut with,direct,drag,dribble,drink with,drive,dry,eat,eat at,exit,feed,fill,flip,"
    "flush,fly,greet,grind,groom,herd,hit,hold,hop on,hose,hug,hunt,inspect,install,jump,kick,"
    "kiss,lasso,launch,lick,lie on,lift,light,load,lose,make,milk,move,no interaction,open,"
    "operate,pack,paint,park,pay,peel,pet,pick,pick up,point,pour,pull,push,race,read,release,"
    "repair,ride,row,run,sail,scratch,serve,set,shear,sign,sip,sit at,sit on,slide,smell,spin,"
    "squeeze,stab,stand on,stand under,stick,stir,stop at,straddle,swing,tag,talk on,teach,"
    "text on,throw,tie,toast,train,turn,type on,walk,wash,watch,wave,wear,wield,zip"
)


class Pairs(msgspec.Struct, gc=False):
    boxes_h: list[Box]
    boxes_o: list[Box]
    object: list[int]
    verb: list[int]


class Instances(msgspec.Struct):
    annotation: list[Pairs]
    filenames: list[str]
    size: list[tuple[int, int]]
    objects: list[str]
    verbs: list[str]


def recognizes(source: Source) -> bool:
    if source.signature.startswith(b"MATLAB"):
        return True
    if source.path.suffix.lower() in (".jsonl", ".ndjson"):
        return False  # whose first line may be damaged, which is for the reader of scenes to say
    return {"annotation", "verbs"} <= source.keys or actions.is_ppdm(source, "hico")


def read(source: Source) -> Iterator[Scene]:
    if source.signature.startswith(b"MATLAB"):
        return _read_matlab(source)
    if source.opener == "[":
        return actions.read_ppdm(source, dict(enumerate(_VERBS.split(","), 1)), _FIRST_PIXEL)
    return _read_instances(decode(source.text, Instances))


def _read_instances(file: Instances) -> Iterator[Scene]:
    if not len(file.filenames) == len(file.size) == len(file.annotation):
        raise InputError("its lists of photos, sizes and annotations differ in length")
    labels, verbs = (list(map(_spaced, words)) for words in (file.objects, file.verbs))
    for image, size, pairs in zip(file.filenames, file.size, file.annotation, strict=True):
        with located(f"image {image!r}"):
            done = [look_up(verbs, verb, "verb") for verb in pairs.verb]
            things = [look_up(labels, thing, "object") for thing in pairs.object]
            listed = actions.paired(pairs.boxes_h, done, things, pairs.boxes_o)
            scene = actions.scene_of(image, size, listed, _FIRST_PIXEL)
        yield scene


def _spaced(word: str) -> str:
    return word.replace("_", " ")


def _read_matlab(source: Source) -> Iterator[Scene]:
    from scipy.io import loadmat

    try:
        file = loadmat(source.path, squeeze_me=True)
        kinds = [(_spaced(k["vname"]), _spaced(k["nname"])) for k in _rows(file["list_action"])]
        splits = {
            name: file[f"bbox_{name}"] for name in ("train", "test") if f"bbox_{name}" in file
        }
    except Exception as error:  # SciPy's reader raises errors of every kind
        raise InputError("this MATLAB file is not HICO-DET's anno_bbox.mat") from error
    for split in source.reading.split.among(splits):
        for number, image in enumerate(_rows(splits[split]), 1):
            with located(f"bbox_{split}({number})"):
                scene = _matlab_scene(image, kinds)
            yield scene


def _matlab_scene(image: Any, kinds: list[tuple[str, str]]) -> Scene:
    try:
        (size,) = _rows(image["size"])
        listed = [a for hoi in _rows(image["hoi"]) for a in _matlab_actions(hoi, kinds)]
        sides = int(size["width"]), int(size["height"])
        return actions.scene_of(str(image["filename"]), sides, listed, _FIRST_PIXEL)
    except InputError:
        raise
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"not shaped as HICO-DET's: {error}") from error


def _matlab_actions(hoi: Any, kinds: list[tuple[str, str]]) -> Iterator[actions.Action]:
    if hoi["invis"]:
        return
    verb, label = look_up(kinds, int(hoi["id"]) - 1, "action")
    people, things = (
        [(float(b["x1"]), float(b["y1"]), float(b["x2"]), float(b["y2"])) for b in _rows(hoi[name])]
        for name in ("bboxhuman", "bboxobject")
    )
    for person, thing in hoi["connection"].reshape(-1, 2).astype(int).tolist():
        subject = "person", look_up(people, person - 1, "person's box")
        yield subject, verb, (label, look_up(things, thing - 1, "object's box"))


def _rows(structs: Any) -> Any:
    """SciPy drops the axis of an array that has one member."""
    return structs.reshape(-1)
