import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from relsage.errors import InputError, LimitError
from relsage.images import PhotoFolder, image_size, list_photos, read_image

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 10, 3), dtype=np.uint8)
GRAY = PIXELS[:, :, 0]


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pixels_and_size_are_upright(tmp_path, format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(Image.fromarray(PIXELS), format, exif=exif)
    path = tmp_path / "photo.png"
    path.write_bytes(data)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))

    assert image_size(path) == ((6, 10) if orientation >= 5 else (10, 6))
    for source in path, Image.open(io.BytesIO(data)), read_image(path), expected:
        assert np.array_equal(read_image(source), expected)


def test_a_turn_that_only_xmp_states_is_not_made(tmp_path):
    xmp = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg", xmp=xmp)
    assert image_size(tmp_path / "a.jpg") == read_image(tmp_path / "a.jpg").size == (10, 6)


def test_heic_is_read_and_turned_once(tmp_path):
    """The file stores 96 × 64 blue pixels with a red top-left quarter, and a turn to the right."""
    photo = Path(__file__).with_name("turned.heic")
    image = read_image(photo)
    assert image.size == image_size(photo) == (64, 96)
    assert [np.argmax(image.getpixel((x, 10))) for x in (10, 54)] == [2, 0]
    assert "HEIF" not in Image.OPEN
    for length in 24, -20:
        (tmp_path / "cut.heic").write_bytes(photo.read_bytes()[:length])
        with pytest.raises(InputError, match=r"cut\.heic: cannot read the image"):
            read_image(tmp_path / "cut.heic")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options):
    noise = np.random.default_rng(0).integers(0, 256, (64, 96, 3), dtype=np.uint8)
    whole = encoded(Image.fromarray(noise), "JPEG", comment=b"\xff\xd9", **options)
    for ending in whole[:-2], whole[:-1], whole + b"a motion photo's video":
        assert np.array_equal(read_image(ending), read_image(whole))
    for length in (
        -40,
        len(whole) // 2,
        whole.rfind(b"\xff\xd2") if "restart" in str(options) else 900,
    ):
        with pytest.raises(InputError, match="truncated"):
            read_image(whole[:length])


def test_damaged_exif_is_passed_over(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert np.array_equal(read_image(tmp_path / "a.png"), PIXELS)


@pytest.mark.parametrize(
    ("image", "format"),
    [
        (Image.fromarray(GRAY), "PNG"),
        (Image.fromarray(GRAY).convert("P"), "GIF"),
        (Image.fromarray(GRAY).convert("CMYK"), "TIFF"),
        (Image.fromarray(GRAY.astype(np.uint16) * 257), "PNG"),
        (Image.fromarray((GRAY.astype(np.uint16) * 257).astype(">u2")), "TIFF"),
        (Image.fromarray(GRAY.astype(np.uint16) * 257), "PPM"),
        (Image.fromarray(GRAY.astype(np.float32) / 255), "TIFF"),
    ],
)
def test_every_mode_reads_as_the_same_picture(tmp_path, image, format):
    image.save(tmp_path / "photo", format)
    assert np.array_equal(read_image(tmp_path / "photo"), np.dstack([GRAY] * 3))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "L", "RGB", "I;16"])
def test_transparency_is_white(tmp_path, mode):
    key = {} if "A" in mode else {"transparency": (0, 0, 0) if mode == "RGB" else 0}
    Image.new(mode, (4, 3)).save(tmp_path / "clear.png", **key)
    assert np.asarray(read_image(tmp_path / "clear.png")).min() == 255


@pytest.mark.parametrize(
    "array", [PIXELS, PIXELS / 255, PIXELS.astype(np.uint16) * 257, PIXELS.astype(np.int64)]
)
def test_arrays_of_each_type(array):
    assert np.array_equal(read_image(array), PIXELS)


@pytest.mark.parametrize(
    "array", [PIXELS.T[:, :, :5], PIXELS * 1.0, np.full((2, 2), np.nan), PIXELS[:0], None]
)
def test_arrays_that_are_no_picture(array):
    with pytest.raises(InputError, match=r"^the image: "):
        read_image(array)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"<html>Not found</html>", "not one of JPEG"),
        (encoded(Image.fromarray(PIXELS).resize((200, 200)), "JPEG")[:-900], "truncated"),
    ],
    ids=["missing", "empty", "text", "truncated"],
)
def test_unreadable_files_are_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.jpg: .*{cause}"):
        read_image(tmp_path / "bad.jpg")


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "GIF", "TIFF", "WEBP"]), st.integers(0), st.binary(max_size=4)
)
def test_damage_gives_a_picture_or_a_clear_error(tmp_path_factory, format, position, junk):
    data = bytearray(encoded(Image.fromarray(PIXELS), format))
    position %= len(data)
    data[position : position + 2] = junk
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(data)
    try:
        assert read_image(path).mode == "RGB"
    except InputError as error:
        assert str(error).startswith(str(path))  # noqa: PT017


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_pixel_limit_is_read_from_the_header(tmp_path):
    def claiming(width, height):
        data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
        data[16:24] = struct.pack(">II", width, height)
        data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
        (tmp_path / "vast.png").write_bytes(data)
        return tmp_path / "vast.png"

    assert image_size(claiming(16320, 12240)) == (16320, 12240)
    with pytest.raises(LimitError, match=r"vast\.png: over the limit"):
        read_image(claiming(16000, 16000))


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_folders_are_listed_in_order_without_hidden_files(tmp_path):
    touch(tmp_path, "b.JPG", "a.png", "._a.png", ".cache/c.jpg", "notes.txt", "more/d.webp")
    (tmp_path / "more" / "back").symlink_to(tmp_path)
    listed = list_photos([tmp_path, tmp_path / "missing"])
    assert [path.name for path in listed] == ["a.png", "b.JPG", "d.webp", "missing"]


def test_photos_are_found_by_name_or_unique_stem(tmp_path):
    touch(tmp_path, "a.gif", "b.jpg", "b.png", "x/c.jpg", "y/c.jpg", "x/frame.01.jpg", "frame.png")
    folder = PhotoFolder(tmp_path)
    assert folder.find("a.jpg") == tmp_path / "a.gif"
    assert folder.find(r"C:\photos\b.png") == tmp_path / "b.png"
    assert folder.find("elsewhere/y/c.jpg") == tmp_path / "y/c.jpg"
    assert folder.find("frame.01") == tmp_path / "x/frame.01.jpg"
    assert folder.get("long" * 100) is None
    with pytest.raises(InputError, match="could be"):
        folder.find("c.jpg")
    with pytest.raises(InputError, match="no such photo"):
        folder.find("e.jpg")
