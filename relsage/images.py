"""Photos as a viewer shows them: upright, in RGB, with transparency on white."""

import io
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from relsage.errors import InputError, LimitError, RelsageError

Picture = str | os.PathLike[str] | Image.Image | NDArray[Any]
"""What can be read more than once."""
ImageSource = Picture | bytes | bytearray | IO[bytes]

MAX_PIXELS = 250_000_000
_USUAL_PIXELS = 80_000_000  # under Pillow's own limit
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM")
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp"),
    *(".avif", ".jp2", ".ppm", ".pgm", ".pbm", ".heic", ".heif", ".hif"),
}
_JPEG_END = b"\xff\xd9"

_PILLOW_LIMIT = threading.RLock()

# By EXIF orientation. From 5 up, width and height change places.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_image(source: ImageSource) -> Image.Image:
    """An upright RGB image from a file of any name, its bytes, a PIL image or an array.

    An array is height × width, with up to four channels last: uint8, uint16, bool, or from 0 to 1.
    """
    if isinstance(source, str | os.PathLike):
        with open_image(source) as image:
            return _as_shown(image)
    with _blamed_on(getattr(source, "filename", "") or getattr(source, "name", "") or "the image"):
        if hasattr(source, "read"):
            source = source.read()
        if isinstance(source, bytes | bytearray):
            with _decoded(_in_memory(source)) as decoded:
                return _as_shown(decoded)
        image = source if isinstance(source, Image.Image) else _from_array(np.asarray(source))
        with room_for(image):
            return _as_shown(image)


def image_size(path: str | Path) -> tuple[int, int]:
    """The width and height of the upright image, read from the file's header."""
    return size_and_orientation(path)[0]


def size_and_orientation(path: str | Path) -> tuple[tuple[int, int], int]:
    """The upright size, and the EXIF orientation: 1 if the pixels are stored upright."""
    with _blamed_on(path), Path(path).open("rb") as file, _opened(file) as image, room_for(image):
        orientation, (width, height) = _orientation(image), image.size
        return (height, width) if orientation >= 5 else (width, height), orientation


def list_photos(paths: Iterable[str | Path]) -> Iterator[Path]:
    """Each folder's photos, subfolders included, in sorted order; any other path as it is.

    Hidden files and folders are left out, and a path that is missing fails only when it is read.
    """
    for path in map(Path, paths):
        yield from _photos_under(path) if path.is_dir() else [path]


class PhotoFolder:
    """Finds the photos that annotations name, in a folder and its subfolders."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise InputError(f"{folder}: no such folder")

    def find(self, name: str) -> Path:
        """The photo at this path, or else the only one of this name, or else of this stem."""
        if photo := self.get(name):
            return photo
        raise InputError(f"{name}: no such photo in {self.folder}")

    def get(self, name: str) -> Path | None:
        """As `find`, but None if there is no such photo."""
        if os.path.isfile(self.folder / name):  # noqa: PTH113 (Path's raises on overlong names)
            return self.folder / name
        wanted = PureWindowsPath(name)  # splits at either kind of slash
        # A name may lack its suffix and still hold a dot, as `frame.001` does.
        photos = self._by_stem.get(wanted.name) or self._by_stem.get(wanted.stem, [])
        photos = [photo for photo in photos if photo.name == wanted.name] or photos
        photos = [photo for photo in photos if photo.parent.name == wanted.parent.name] or photos
        if len(photos) > 1:
            raise InputError(f"{name}: could be {photos[0]} or {photos[1]}")
        return photos[0] if photos else None

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        photos = defaultdict(list)
        for photo in _photos_under(self.folder):
            photos[photo.stem].append(photo)
        return photos


def _photos_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link that leads in a circle
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted((entry.name, entry.is_dir()) for entry in entries)
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder: {error.strerror}") from error
    for name, is_folder in names:
        if name.startswith("."):
            continue
        if is_folder:
            yield from _photos_under(folder / name, (*above, real))
        elif Path(name).suffix.lower() in SUFFIXES:
            yield folder / name


@contextmanager
def open_image(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    with _blamed_on(path), Path(path).open("rb") as file, _decoded(file) as image:
        yield image


@contextmanager
def _decoded(file: io.BufferedReader) -> Iterator[Image.Image]:
    if file.peek(2)[:2] == b"\xff\xd8":
        file = _in_memory(_with_end_marker(file.read()))
    with _opened(file) as image, room_for(image):
        yield image


def _in_memory(content: bytes | bytearray) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(content))


def _opened(file: io.BufferedReader) -> Image.Image:
    if not (head := file.peek(12)):
        raise InputError("the file is empty")
    try:
        with _without_pillows_limit():
            return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if head[4:8] != b"ftyp":
            raise
    from pi_heif import HeifImageFile  # not registered with Pillow, which would change the process

    file.seek(0)
    return cast(Image.Image, HeifImageFile(file))


def _with_end_marker(jpeg: bytes) -> bytes:
    """Some cameras leave out the last two bytes. A file that lacks more is left as it is.

    With the marker, a decoder would make up whatever is missing. So two different fillings are
    put before it: only if every pixel is there do they change nothing.
    """
    with _opened(file := _in_memory(jpeg)):
        if jpeg.find(_JPEG_END, file.tell()) >= 0:  # past the header, which may hold a thumbnail
            return jpeg
    whole, digests = jpeg.rstrip(b"\xff"), set()
    for byte in b"\x00", b"\xa5":
        filling = b"".join(byte * 64 + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))
        with _opened(_in_memory(whole + filling + _JPEG_END)) as image, room_for(image):
            digests.add(hash(image.tobytes()))
    return whole + _JPEG_END if len(digests) == 1 else jpeg


def room_for(image: Image.Image) -> AbstractContextManager[None]:
    """Refuse an image past our limit. In the block, Pillow decodes and crops one within it."""
    if image.width * image.height > MAX_PIXELS:
        raise LimitError(f"over the limit of {MAX_PIXELS:,} pixels")
    if 0 in image.size:
        raise InputError("it has no pixels")
    is_usual = image.width * image.height <= _USUAL_PIXELS
    return nullcontext() if is_usual else _without_pillows_limit()


@contextmanager
def _without_pillows_limit() -> Iterator[None]:
    """Its limit is less than some phones take, and can only be set for the whole process."""
    with _PILLOW_LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def _blamed_on(name: object) -> Iterator[None]:
    try:
        yield
    except RelsageError as error:
        raise type(error)(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise LimitError(f"{name}: over the limit of {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: damaged, or not one of {', '.join(FORMATS)}, HEIC") from error
    except Exception as error:  # Pillow's decoders raise errors of every kind
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{name}: cannot read the image: {cause}") from error


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    try:
        # Pillow's `getexif` would also look where browsers do not: in XMP, and after PNG's pixels.
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        orientation = exif.get(ExifTags.Base.Orientation, 1)
    except Exception:  # viewers show a photo whose EXIF is damaged
        return 1
    return int(orientation) if orientation in _TURNS else 1


def _as_shown(image: Image.Image) -> Image.Image:
    turn = _TURNS.get(_orientation(image))
    shown = _in_rgb(image)
    shown.info = {}  # so that reading the result again does not turn it again
    return shown if turn is None else shown.transpose(turn)


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _from_deep_gray(image)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        image = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def _from_deep_gray(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would clip at 255, which leaves nearly all white."""
    values = np.asarray(image)
    if "transparency" in image.info:
        values = np.where(values == image.info["transparency"], 65535, values)
    return _from_array(values if image.mode == "F" else values.clip(0, 65535).astype(np.uint16))


def _from_array(pixels: NDArray[Any]) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[:, :, 0]
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)):
        raise InputError(f"expected height × width × 1 to 4 channels, not {pixels.shape}")
    if pixels.dtype == np.uint16:
        pixels = pixels >> 8
    elif pixels.dtype != np.uint8:
        white = 255 if pixels.dtype.kind in "iu" else 1
        if not ((pixels >= 0) & (pixels <= white)).all():
            raise InputError(f"pixels of type {pixels.dtype} should be from 0 to {white}")
        pixels = np.rint(pixels * (255 / white))
    return Image.fromarray(pixels.astype(np.uint8, copy=False))
