"""The least that makes an ND2 or a LIF file. Their makers publish no writers."""

import struct

import numpy as np


def _variant(name, value):
    def head(kind):
        return bytes([kind, len(name) + 1]) + (name + "\0").encode("utf-16-le")

    if isinstance(value, dict):
        items = b"".join(_variant(*item) for item in value.items())
        size = struct.pack("<IQ", len(value), len(head(11)) + 12 + len(items))
        return head(11) + size + items + bytes(8 * len(value))
    if isinstance(value, str):
        return head(8) + (value + "\0").encode("utf-16-le")
    kind, layout = {bool: (1, "?"), int: (2, "<i"), float: (6, "<d")}[type(value)]
    return head(kind) + struct.pack(layout, value)


def write_nd2(path, pixels, seconds, pixel_size=None, planned=None):
    """`pixels` are (t, position, channel, y, x), and `seconds` (t, position). Frames were asked for every second."""
    count, positions, channels, height, width = pixels.shape
    points = {f"i{i:010}": {"dPosName": f"B{i + 2}"} for i in range(positions)}
    experiment = {
        "eType": 1,
        "uLoopPars": {
            "uiCount": planned or count,
            "dStart": 0.0,
            "dPeriod": 1000.0,
            "dDuration": 0.0,
        },
        "ppNextLevelEx": {"i0000000000": {"eType": 2, "uLoopPars": {"Points": points}}},
    }
    sizes = {
        "uiWidth": width,
        "uiHeight": height,
        "uiWidthBytes": 2 * width * channels,
        "uiComp": channels,
    }
    attributes = sizes | {
        "uiBpcInMemory": 16,
        "uiBpcSignificant": 12,
        "uiSequenceCount": count * positions,
    }
    planes = {
        f"a{c}": {"sDescription": ["H2B", "KTR"][c], "pFluorescentProbe": {"m_sName": ""}}
        for c in range(channels)
    }
    picture = {"bCalibrated": bool(pixel_size), "dCalibration": pixel_size or 1.0}
    picture["sPicturePlanes"] = {"uiCount": channels, "sPlaneNew": planes}
    chunks = {
        "ImageAttributesLV!": _variant("SLxImageAttributes", attributes),
        "ImageMetadataLV!": _variant("SLxExperiment", experiment),
        "ImageMetadataSeqLV|0!": _variant("SLxPictureMetadata", picture),
        "CustomData|AcqTimesCache!": (1000.0 * np.ravel(seconds)).tobytes(),
    }
    for i, frame in enumerate(pixels.reshape(-1, channels, height, width)):
        chunks[f"ImageDataSeq|{i}!"] = bytes(8) + frame.transpose(1, 2, 0).tobytes()

    def chunk(name, data, room):
        return (
            struct.pack("<IIQ", 0x0ABECEDA, room, len(data))
            + name.encode().ljust(room, b"\0")
            + data
        )

    file, index = chunk("ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"), 32), b""
    for name, data in chunks.items():
        index += name.encode() + struct.pack("<QQ", len(file), len(data))
        file += chunk(name, data, 4072)
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(file))
    path.write_bytes(file + chunk("ND2 FILEMAP SIGNATURE NAME 0001!", index, 32))


def write_lif(path, series, seconds, pixel_size):
    """`series` are (t, y, x) of uint16, by name."""
    elements, blocks = "", b""
    for name, pixels in series.items():
        lengths = (seconds[-1], *((n - 1) * pixel_size * 1e-6 for n in pixels.shape[1:]))
        axes = "".join(
            f'<DimensionDescription DimID="{i}" NumberOfElements="{n}" Origin="0" Length="{length}" Unit="{unit}" BytesInc="{step}" BitInc="0"/>'
            for i, n, length, unit, step in zip(
                (4, 2, 1), pixels.shape, lengths, "smm", pixels.strides, strict=True
            )
        )
        stamps = " ".join(f"{133 * 10**15 + int(s * 1e7):x}" for s in seconds[: len(pixels)])
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels><ChannelDescription DataType="0" ChannelTag="0" '
            'Resolution="12" NameOfMeasuredQuantity="" Min="0" Max="4095" Unit="" LUTName="Green" IsLUTInverted="0" BytesInc="0" BitInc="0"/>'
            f"</Channels><Dimensions>{axes}</Dimensions></ImageDescription><TimeStampList>{stamps}</TimeStampList></Image></Data>"
            f'<Memory Size="{pixels.nbytes}" MemoryBlockID="{name}"/></Element>'
        )
        blocks += struct.pack(
            "<IIBQBI", 0x70, 14 + 2 * len(name), 0x2A, pixels.nbytes, 0x2A, len(name)
        )
        blocks += name.encode("utf-16-le") + pixels.tobytes()
    xml = f'<LMSDataContainerHeader Version="2"><Element Name="project"><Children>{elements}</Children></Element></LMSDataContainerHeader>'
    path.write_bytes(
        struct.pack("<IIBI", 0x70, 5 + 2 * len(xml), 0x2A, len(xml))
        + xml.encode("utf-16-le")
        + blocks
    )
