"""The device build: CANN compiles the same operator folders, through a CMake project that opkiln generates."""

from opkiln.device.cann import Cann, choose_cann, clash_warnings, find_cann
from opkiln.device.driver import DevicePackage, build

__all__ = ["Cann", "DevicePackage", "build", "choose_cann", "clash_warnings", "find_cann"]
