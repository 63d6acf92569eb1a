import re
from base64 import b64decode

import matplotlib.pyplot as plt
import pytest

from posterior_consistency import plots


def draw(height):
    fig, ax = plots.figure()
    ax.plot([0, 1], [0, height])
    ax.set_ylim(0, 3)
    return fig


def test_frames_differ_and_one_is_shown():
    slider = plots.slider(draw, [1, 2, 3], "p < n", 'a "line"')
    frames = re.findall(r'base64,([^"]+)', slider.html)
    assert len(set(frames)) == 3
    assert all(b"<svg" in b64decode(frame) for frame in frames)
    assert slider.html.count(" hidden>") == 2
    assert 'alt="a &quot;line&quot; (p &lt; n = 2)">' in slider.html
    assert slider.still.startswith(b"\x89PNG")
    assert "data-lm-suppress-shortcuts" in slider.html
    assert not plt.get_fignums()
    assert slider == plots.slider(draw, [1, 2, 3], "p < n", 'a "line"')


@pytest.mark.parametrize(
    "arguments, error, message",
    [
        ((draw, [1], "h", "alt"), ValueError, "at least 2"),
        ((draw, range(10**12), "h", "alt"), ValueError, "limit of 60"),
        ((draw, [1, 2], "h", "alt", 2), ValueError, "start"),
        ((draw, 3, "h", "alt"), TypeError, "values must be"),
        ((None, [1, 2], "h", "alt"), TypeError, "draw must be"),
        ((draw, [1, 2], "h", None), TypeError, "alt must be"),
        ((abs, [1, 2], "h", "alt"), TypeError, "result of draw must be a Figure"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        plots.slider(*arguments)
