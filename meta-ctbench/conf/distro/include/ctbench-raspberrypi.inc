# /dev/serial0 belongs to the serial logger: the full UART, with no console and no Bluetooth on it.
ENABLE_UART = "1"
SERIAL_CONSOLES:rpi = ""
CMDLINE_SERIAL = "console=tty1"
RPI_EXTRA_CONFIG:append = "\n[all]\ndtoverlay=disable-bt\n"

# The Pi's device tree switches the memory cgroup off.
CMDLINE:append:pn-rpi-cmdline = " cgroup_enable=memory"

# Drawing the kernel's remarks on each new interface would be charged to the engine.
CMDLINE:append:pn-rpi-cmdline = " quiet"

# Shipped, not loaded: a line in config.txt adds an INA2xx power sensor.
RPI_KERNEL_DEVICETREE_OVERLAYS:append = " overlays/i2c-sensor.dtbo"

# The radios stay off, and their firmware would need a restricted licence accepted.
MACHINE_EXTRA_RRECOMMENDS:remove = "\
    bluez-firmware-rpidistro-bcm4345c0-hcd bluez-firmware-rpidistro-bcm4345c5-hcd \
    linux-firmware-rpidistro-bcm43455 linux-firmware-rpidistro-bcm43456 \
"
