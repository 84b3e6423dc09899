"""Whichever joint of a BVH file carries the body, its turning is no change."""

import io

import numpy as np
import pytest

from moves import RATE, alerts, swing
from streamseg.motion.body import Body
from streamseg_connectors.readers import read_recording
from streamseg_connectors.readers.entries import Entry

TURNS = "3 Zrotation Xrotation Yrotation"
CHANNELS = {0: "0", 3: TURNS, 6: "6 Xposition Yposition Zposition" + TURNS[1:]}
LEGS = [("LeftLeg", 3), ("RightLeg", 3)]


def joints(name, count, *children):
    return [(name, count), *(joint for child in children for joint in joints(*child))]


def text_of(name, count, *children, word="ROOT"):
    inner = "".join(text_of(*child, word="JOINT") for child in children) or "End Site\n{\nOFFSET 0 1 0\n}\n"
    return f"{word} {name}\n{{\nOFFSET 0 1 0\nCHANNELS {CHANNELS[count]}\n{inner}}}\n"


def recording(skeleton, turning):
    """The legs swing and the joint named `turning` turns half way through. Returns values and names."""
    parts = []
    for seed, (name, count) in enumerate(joints(*skeleton)):
        parts.append(swing(30, channels=count, seed=seed) * (20 * ("Leg" in name) + (name == turning)))
        if name == turning:
            parts[-1][:, -1] += 90 * np.clip(np.arange(30 * RATE) / RATE - 15, 0, 1)
    rows = "\n".join(" ".join(f"{value + 0:.2f}" for value in row) for row in np.hstack(parts))
    text = f"HIERARCHY\n{text_of(*skeleton)}MOTION\nFrames: {30 * RATE}\nFrame Time: {1 / RATE}\n{rows}\n"
    items = read_recording(io.BufferedReader(io.BytesIO(text.encode())))
    frames = [item.message["values"] for item in items if isinstance(item, Entry)]
    return np.array([list(frame.values()) for frame in frames]), list(frames[0])


@pytest.mark.parametrize(
    ("skeleton", "turning"),
    [
        (("Reference", 6, ("Hips", 6, LEGS[0])), "Hips"),
        (("Armature", 0, ("rig:Hips", 6, *LEGS)), "rig:Hips"),
        (("Armature", 6, ("Offset", 3, ("Bip01_Pelvis", 3, *LEGS))), "Bip01_Pelvis"),
        (("World", 6, ("hip", 3, *LEGS), ("Prop", 3)), "hip"),
        (("Scene", 6, ("Becken", 6, LEGS[0])), "Becken"),
        (("Scene", 3, ("Centre", 3, *LEGS)), "Centre"),
    ],
)
def test_turning_under_a_still_root(skeleton, turning):
    values, names = recording(skeleton, turning)
    assert alerts(values, names=names) == []
    assert alerts(values, names=names, absolute=True)


@pytest.mark.parametrize(
    ("skeleton", "bending"),
    [
        (("Hips", 6, ("Chest", 6, *LEGS)), "Chest"),
        (("Base", 6, ("Shoulder", 3, LEGS[0])), "Shoulder"),
        (("Root", 6, ("L_Hip", 3, LEGS[0]), ("R_Hip", 3, LEGS[1])), "L_Hip"),
        (("Reference", 6, ("Hips", 6, ("Spine", 6, *LEGS))), "Spine"),
    ],
)
def test_a_joint_that_bends_the_body_counts(skeleton, bending):
    assert f"{bending}.ry" in Body(recording(skeleton, bending)[1]).features
