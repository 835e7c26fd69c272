"""Build, test and package Ascend custom operators."""
