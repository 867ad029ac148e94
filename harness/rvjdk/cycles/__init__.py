"""Cycle estimates: the instructions that one operation ran, put through one of LLVM's scheduling models."""
