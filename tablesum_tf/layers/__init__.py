"""The papers' layers, for any Keras model. `docs/layers.md` has examples."""

from tablesum_tf.layers.attention import (
    GatedRecordAttention,
    StaticAttributeAttention,
    SyntacticAttention,
    SyntacticVector,
)
from tablesum_tf.layers.copying import CopyAttention
from tablesum_tf.layers.gates import DynamicSelectiveGate, StaticRecordGate, StaticSelectiveGate

__all__ = [
    "CopyAttention",
    "DynamicSelectiveGate",
    "GatedRecordAttention",
    "StaticAttributeAttention",
    "StaticRecordGate",
    "StaticSelectiveGate",
    "SyntacticAttention",
    "SyntacticVector",
]
