import numpy as np
from tensorboard.plugin_util import markdown_to_safe_html

from tablesum_tf.explain.heatmap import render_array
from tablesum_tf.io.files import verbatim
from tablesum_tf.modeling.preprocessor import Panel


def test_text_stays_text_in_tensorboard():
    html = markdown_to_safe_html(verbatim("<b>a</b>\n\n```\r![b](c.png) *d*"))
    assert html.startswith("<pre><code>&lt;b&gt;a") and html.endswith("*d*\n</code></pre>")


def test_labels_are_never_read_as_formulas_and_values_show():
    def dark_pixels(value):
        values = np.full((2, 1), value, np.float32)
        image = render_array([Panel("Gate", ["$\\bad{$", "東京" * 99], ["$x^$"], values)])
        return (image.sum(axis=-1) < 200).sum()

    assert dark_pixels(1) > dark_pixels(0) + 500


def test_a_very_long_summary_gives_an_image_of_bounded_size():
    panel = Panel("Attention", ["a"], ["word"] * 5000, np.zeros((1, 5000), np.float32))
    assert render_array([panel]).shape[1] < 5000
