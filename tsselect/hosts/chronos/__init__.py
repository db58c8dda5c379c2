"""Chronos-2, a pretrained model."""
