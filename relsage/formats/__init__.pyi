from .drawings import read_ink as read_ink
from .drawings import stream_drawings as stream_drawings
from .scenes.jsonl import encode_scene as encode_scene
from .scenes.read import files_read as files_read
from .scenes.read import read_scenes as read_scenes
from .scenes.read import stream_scenes as stream_scenes
from .scenes.write import output_format as output_format
from .scenes.write import write_scenes as write_scenes
