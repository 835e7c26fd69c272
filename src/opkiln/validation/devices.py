"""What a report says about the devices that it ran on."""

from opkiln.device import find_cann
from opkiln.device.machine import installed_version
from opkiln.validation.records import DeviceRecord


def device_record(index: int, model: str, simulated: bool) -> DeviceRecord:
    """What is installed beside a simulated device played no part, so it is left out."""
    if simulated:
        return DeviceRecord(index=index, model=model, simulated=True)
    cann = find_cann()
    return DeviceRecord(
        index=index,
        model=model,
        simulated=False,
        cann=cann.version if cann else None,
        driver=installed_version("driver"),
        firmware=installed_version("firmware"),
    )
