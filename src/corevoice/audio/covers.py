"""A book's cover, as a picture that an audio file can hold."""

import io
from typing import Any, NamedTuple

from corevoice.errors import InputError

_KEPT_CODECS = ("mjpeg", "png")  # what players show; any other picture is saved again as JPEG
_PICTURE_FORMATS = "jpeg_pipe,png_pipe,gif,gif_pipe,webp_pipe,bmp_pipe,tiff_pipe"
_MOST_PIXELS = 50_000_000


class Cover(NamedTuple):
    data: bytes
    codec: str  # FFmpeg's name
    width: int
    height: int

    @classmethod
    def of(cls, data: bytes, name: str) -> "Cover":
        import av

        try:
            with av.open(io.BytesIO(data), "r", options={"format_whitelist": _PICTURE_FORMATS}) as container:
                stream = container.streams.video[0]
                stream.codec_context.options = {"max_pixels": str(_MOST_PIXELS)}
                frame = next(container.decode(stream))
                if stream.codec_context.name in _KEPT_CODECS:
                    return cls(data, stream.codec_context.name, frame.width, frame.height)
            return cls(_as_jpeg(frame), "mjpeg", frame.width, frame.height)
        except (av.FFmpegError, IndexError, StopIteration):
            raise InputError(f"{name} is not a picture that can be read. Give a JPEG or a PNG.") from None

    def add_to(self, container: Any) -> Any:
        """Adds its stream, and gives the packet that is to be written before any sound."""
        import av

        stream = container.add_mux_stream(self.codec, width=self.width, height=self.height)
        stream.disposition = av.stream.Disposition.attached_pic.value
        stream.metadata["comment"] = "Cover (front)"
        packet = av.Packet(self.data)
        packet.stream = stream
        packet.pts = packet.dts = 0
        return packet


def _as_jpeg(frame: Any) -> bytes:
    import av

    encoder: Any = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuvj420p"
    encoder.options = {"qmax": "3"}
    return b"".join(map(bytes, encoder.encode(frame.reformat(format="yuvj420p")) + encoder.encode(None)))
